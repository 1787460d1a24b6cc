#include "tests/unit/device-sign/nor_flash.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace hbsign::test {
namespace {

constexpr std::uint64_t ones = ~std::uint64_t{0};

constexpr std::array blank{ones, ones, ones, ones};

auto inverted(auto cell) {
  for (std::uint64_t& word : cell) word = ~word;
  return cell;
}

void allow(bool condition, const char* otherwise) {
  if (!condition) throw std::logic_error{otherwise};
}

}  // namespace

NorFlash::NorFlash(std::uint32_t size, std::uint32_t sector_size, std::uint32_t journal_sectors)
    : erases(size / sector_size),
      sector_size_{sector_size},
      journal_sectors_{journal_sectors},
      cells_(size / HBS_FLASH_CELL) {}  // All zeros: a new area need not be blank.

hbs_flash NorFlash::callbacks() {
  return {
      .context = this,
      .read =
          [](void* self, std::uint32_t offset, std::uint8_t* cell) {
            return static_cast<NorFlash*>(self)->on_read(offset, cell);
          },
      .program =
          [](void* self, std::uint32_t offset, const std::uint8_t* cell) {
            return static_cast<NorFlash*>(self)->on_program(offset, cell);
          },
      .erase = [](void* self,
                  std::uint32_t offset) { return static_cast<NorFlash*>(self)->on_erase(offset); },
      .size = static_cast<std::uint32_t>(cells_.size() * HBS_FLASH_CELL),
      .sector_size = sector_size_,
      .journal_sectors = journal_sectors_,
      .write_once = write_once,
      .program_size = program_size};
}

void NorFlash::cut_after(std::uint64_t whole, Tear tear) {
  cut_at_ = changes + whole;
  tear_ = tear;
}

void NorFlash::restart(Mood mood) {
  has_power_ = true;
  cut_at_.reset();
  mood_ = mood;
}

void NorFlash::flip_bit(std::uint32_t offset, unsigned bit) {
  Bits& bits = at(offset);
  bits.at_least.at(bit / 64) ^= std::uint64_t{1} << bit % 64;
  bits.at_most = bits.at_least;
}

void NorFlash::erase(std::uint32_t offset) { erase(offset, sector_size_, Tear::complete); }

bool NorFlash::contains(const std::uint8_t* bytes, std::size_t size) const {
  return std::ranges::any_of(
      cells_, [&](const Bits& bits) { return std::memcmp(&bits.at_least, bytes, size) == 0; });
}

NorFlash::Bits& NorFlash::at(std::uint32_t offset) {
  allow(offset % HBS_FLASH_CELL == 0, "an offset inside a cell");
  return cells_.at(offset / HBS_FLASH_CELL);
}

NorFlash::Cell NorFlash::sense(const Bits& bits) {
  if (mood_ == Mood::programmed || bits.at_least == bits.at_most) return bits.at_least;
  if (mood_ == Mood::erased) return bits.at_most;
  if (mood_ == Mood::by_cell) return random() % 2 ? bits.at_least : bits.at_most;
  Cell out = bits.at_least;
  for (std::size_t i = 0; i < out.size(); ++i) out[i] |= bits.at_most[i] & random();
  return out;
}

Tear NorFlash::next_tear() {
  has_power_ = cut_at_ != changes++;
  return has_power_ ? Tear::complete : tear_;
}

// Which of 64 bits an operation has reached.
NorFlash::Progress NorFlash::progress(Tear tear) {
  if (tear == Tear::complete) return {ones, ones};
  if (tear == Tear::untouched) return {0, 0};
  if (tear == Tear::all_weak) return {0, ones};
  const std::uint64_t some = random();
  if (tear == Tear::barely_begun) return {0, some};
  return {some, tear == Tear::some_changed ? some : some | random()};
}

bool NorFlash::on_read(std::uint32_t offset, std::uint8_t* out) {
  if (!has_power_ || failing_read == reads++) return false;
  Cell found = sense(at(offset));
  if (chip == Chip::erases_to_zeros) found = inverted(found);
  if (chip == Chip::blank_reads_as_zeros && found == blank) found = {};
  std::memcpy(out, found.data(), HBS_FLASH_CELL);
  return true;
}

bool NorFlash::on_program(std::uint32_t offset, const std::uint8_t* data) {
  if (!has_power_) return false;
  allow(reinterpret_cast<std::uintptr_t>(data) % 4 == 0, "an unaligned buffer");
  Bits& bits = at(offset);
  Cell wanted;
  std::memcpy(wanted.data(), data, HBS_FLASH_CELL);
  if (chip == Chip::erases_to_zeros) wanted = inverted(wanted);
  if (chip == Chip::rewrites_pages) {
    rewrite_page(offset, wanted);
    return has_power_;
  }
  allow(!bits.given || (bits.given == wanted && offset < journal_sectors_ * sector_size_),
        "a cell programmed again, outside the journal or with other bytes");
  if (chip == Chip::refuses_second_program && sense(bits) != blank) return false;
  if (chip == Chip::spoils_second_program && sense(bits) != blank) wanted = {};
  if (keeps_programs) program(bits, wanted, next_tear());
  return has_power_;
}

void NorFlash::program(Bits& bits, const Cell& wanted, Tear tear) {
  bits.given = wanted;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Progress reached = progress(tear);
    bits.at_least[i] &= wanted[i] | ~reached.perhaps;
    bits.at_most[i] &= wanted[i] | ~reached.surely;
  }
}

// Two changes, either of which may be torn.
void NorFlash::rewrite_page(std::uint32_t offset, const Cell& wanted) {
  const std::uint32_t page = offset / page_size * page_size;
  std::vector<Cell> copy;
  for (std::uint32_t cell = page; cell < page + page_size; cell += HBS_FLASH_CELL) {
    copy.push_back(cell == offset ? wanted : sense(at(cell)));
  }
  erase(page, page_size, next_tear());
  if (!has_power_) return;
  const Tear tear = next_tear();
  for (std::uint32_t i = 0; i < copy.size(); ++i) {
    program(at(page + i * HBS_FLASH_CELL), copy[i], tear);
  }
}

bool NorFlash::on_erase(std::uint32_t offset) {
  if (!has_power_) return false;
  allow(offset % sector_size_ == 0, "an offset inside a sector");
  if (!obeys_erases) return true;
  ++erases.at(offset / sector_size_);
  erase(offset, sector_size_, next_tear());
  return has_power_;
}

void NorFlash::erase(std::uint32_t offset, std::uint32_t size, Tear tear) {
  for (std::uint32_t cell = offset; cell < offset + size; cell += HBS_FLASH_CELL) {
    Bits& bits = at(cell);
    if (tear == Tear::complete) bits.given.reset();
    for (std::size_t i = 0; i < bits.at_least.size(); ++i) {
      const Progress reached = progress(tear);
      bits.at_least[i] |= reached.surely;
      bits.at_most[i] |= reached.perhaps;
      if (tear == Tear::scribbled) bits.at_least[i] &= random();
    }
  }
}

}  // namespace hbsign::test
