// A linked ELF file, as objcopy reads it: each section that takes memory and has content, at the
// address from which it is loaded. For data that is copied to RAM, that is its address in flash.
#include <gelf.h>

#include <algorithm>

#include "formats/firmware/file_types.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t max_elf_segments = 1024;

Error bad_elf(const std::string& what) {
  return {Failure::usage, "the ELF file " + what,
          "give the file that the linker wrote, or convert it with \"objcopy -O binary\""};
}

bool lies_within(std::uint64_t first, std::uint64_t size, std::uint64_t outer_first,
                 std::uint64_t outer_size) {
  return first >= outer_first && size <= outer_size && first - outer_first <= outer_size - size;
}

std::vector<GElf_Phdr> load_segments(Elf* elf) {
  std::size_t count = 0;
  if (elf_getphdrnum(elf, &count) != 0) throw bad_elf("is damaged");
  if (count > max_elf_segments) throw bad_elf("has more than the limit of 1024 segments");
  std::vector<GElf_Phdr> segments;
  bool has_load_address = false;
  for (std::size_t number = 0; number < count; ++number) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf, static_cast<int>(number), &segment) == nullptr)
      throw bad_elf("is damaged");
    has_load_address = has_load_address || segment.p_paddr != 0;
    if (segment.p_type == PT_LOAD && segment.p_memsz != 0) segments.push_back(segment);
  }
  // Some linkers leave all load addresses at zero, and mean the addresses at which sections run.
  if (!has_load_address && segments.size() > 1) segments.clear();
  return segments;
}

std::uint64_t load_address_of(const GElf_Shdr& section, const std::vector<GElf_Phdr>& segments) {
  for (const GElf_Phdr& segment : segments) {
    if (lies_within(section.sh_offset, section.sh_size, segment.p_offset, segment.p_filesz) &&
        lies_within(section.sh_addr, section.sh_size, segment.p_vaddr, segment.p_memsz)) {
      return segment.p_paddr + (section.sh_offset - segment.p_offset);
    }
  }
  return section.sh_addr;
}

}  // namespace

void read_elf(const Source& file, Firmware& firmware) {
  Bytes bytes = read_all(file);
  if (bytes.size() < sizeof(Elf64_Ehdr)) throw bad_elf("is cut short");
  // A count of 0 stands for one without limit, for which libelf would take memory at once.
  const std::size_t count_at =
      bytes[EI_CLASS] == ELFCLASS32 ? offsetof(Elf32_Ehdr, e_shnum) : offsetof(Elf64_Ehdr, e_shnum);
  if (bytes[count_at] == 0 && bytes[count_at + 1] == 0)
    throw bad_elf("has no sections, or more than the limit of 65279");

  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{
      elf_memory(reinterpret_cast<char*>(bytes.data()), bytes.size()), elf_end};
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) throw bad_elf("is damaged");
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) throw bad_elf("is not a linked program");

  const std::vector<GElf_Phdr> segments = load_segments(elf.get());
  std::uint64_t total = 0;
  for (std::size_t number = 1; number < header.e_shnum; ++number) {
    GElf_Shdr section;
    if (gelf_getshdr(elf_getscn(elf.get(), number), &section) == nullptr)
      throw bad_elf("is cut short or damaged");
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type == SHT_NOBITS ||
        section.sh_type == SHT_NULL || section.sh_size == 0) {
      continue;
    }
    const std::uint64_t address = load_address_of(section, segments);
    total += section.sh_size;
    if (!lies_within(section.sh_offset, section.sh_size, 0, bytes.size()) || total > bytes.size() ||
        !lies_within(address, section.sh_size, 0, UINT64_MAX)) {
      throw bad_elf("is cut short or damaged");
    }
    firmware.put(address, ByteView{bytes}.subspan(section.sh_offset, section.sh_size));
  }
}

}  // namespace hbsign::formats
