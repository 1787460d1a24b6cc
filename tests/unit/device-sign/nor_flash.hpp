// NOR flash that loses power, and whose torn bits then read either way.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "hbs/flash.h"

namespace hbsign::test {

// What becomes of the bits that a program or an erase was changing when the power failed.
enum class Tear : std::uint8_t {
  untouched,
  all_weak,
  barely_begun,  // Some are weak, and the rest have not changed.
  some_changed,  // Each has changed or not, for good.
  some_weak,     // Each has changed, or not, or is weak.
  complete,
  scribbled,  // As some_weak, but an erase also weakens blank bits, as if it programmed them first.
};
inline constexpr std::array tears{Tear::untouched,    Tear::all_weak,  Tear::barely_begun,
                                  Tear::some_changed, Tear::some_weak, Tear::complete,
                                  Tear::scribbled};

// How weak bits read.
enum class Mood : std::uint8_t { programmed, erased, by_cell, by_bit };  // The last two: at random.
inline constexpr std::array moods{Mood::programmed, Mood::erased, Mood::by_cell, Mood::by_bit};

// How a chip and its driver depart from plain NOR flash.
enum class Chip : std::uint8_t {
  plain,
  erases_to_zeros,         // And programming sets bits, as on an STM32L0.
  blank_reads_as_zeros,    // An erased cell fails the error correction, as on an LPC55.
  refuses_second_program,  // Of a cell that does not read as erased, as on an STM32L4.
  spoils_second_program,   // Such a cell then fails the error correction.
  rewrites_pages,          // To program a cell, the driver reads, erases and rewrites its page.
};

// The callbacks throw std::logic_error for anything that hbs/flash.h does not allow.
class NorFlash {
 public:
  NorFlash(std::uint32_t size, std::uint32_t sector_size, std::uint32_t journal_sectors);

  // Borrows this model.
  hbs_flash callbacks();

  // The program or erase after `whole` more is torn, and every callback then fails until restart().
  void cut_after(std::uint64_t whole, Tear tear);
  void restart(Mood mood);
  bool has_power() const { return has_power_; }

  void flip_bit(std::uint32_t offset, unsigned bit);
  void erase(std::uint32_t offset);
  bool contains(const std::uint8_t* bytes, std::size_t size) const;

  std::mt19937_64 random;
  Chip chip = Chip::plain;
  std::uint32_t page_size = 512;   // Of Chip::rewrites_pages.
  bool write_once = false;         // These two are what the hbs_flash says,
  std::uint32_t program_size = 4;  // rightly or not.
  bool keeps_programs = true;
  bool obeys_erases = true;
  std::optional<std::uint64_t> failing_read;  // Counted as `reads` is.

  std::uint64_t reads = 0;
  std::uint64_t changes = 0;          // Programs and erases.
  std::vector<std::uint64_t> erases;  // Of each sector.

 private:
  using Cell = std::array<std::uint64_t, HBS_FLASH_CELL / 8>;
  // A bit is weak where the two differ.
  struct Bits {
    Cell at_least;
    Cell at_most;
    std::optional<Cell> given;  // To the programs since the last complete erase.
  };
  struct Progress {
    std::uint64_t surely;
    std::uint64_t perhaps;
  };

  Bits& at(std::uint32_t offset);
  Cell sense(const Bits& bits);
  Tear next_tear();
  Progress progress(Tear tear);
  bool on_read(std::uint32_t offset, std::uint8_t* out);
  bool on_program(std::uint32_t offset, const std::uint8_t* data);
  bool on_erase(std::uint32_t offset);
  void program(Bits& bits, const Cell& wanted, Tear tear);
  void rewrite_page(std::uint32_t offset, const Cell& wanted);
  void erase(std::uint32_t offset, std::uint32_t size, Tear tear);

  std::uint32_t sector_size_;
  std::uint32_t journal_sectors_;
  std::vector<Bits> cells_;
  std::optional<std::uint64_t> cut_at_;
  Tear tear_ = Tear::complete;
  Mood mood_ = Mood::by_bit;
  bool has_power_ = true;
};

}  // namespace hbsign::test
