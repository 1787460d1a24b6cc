// The types of file that hold firmware with its addresses. Any other file is a raw binary.
#pragma once

#include <memory>

#include "formats/envelope.hpp"
#include "formats/firmware/records.hpp"

namespace hbsign::formats {

// From the lowest address to the highest. An image also has a header and a signature.
inline constexpr std::uint64_t max_firmware_span = 32 << 20;
inline constexpr std::uint64_t max_image_span = max_firmware_span + (2 << 20);

struct FileType {
  std::string name;  // As the options input-format and output-format spell it.
  std::string title;
  std::vector<std::string> suffixes;
  char mark;  // What starts each of its records; 0 for ELF, which has none.
  void (*read)(const Source& file, Firmware&);
  // Null if images never have this type. `end` is the address after the last byte, and at most
  // 2^32.
  void (*write)(const AddressedStream&, std::uint64_t end, const Sink& out);
};

// These give null if there is no such type.
const FileType* file_type_named(const std::string& name);
const FileType* file_type_of_path(const std::string& path);
const FileType* file_type_of(const Source& file);  // Throws Error for one over 256 MiB.

// Whether `path` is named for a type in which images are neither written nor verified, as UF2.
bool names_foreign_type(const std::string& path);

// Throws Error for anything damaged or contradictory.
std::shared_ptr<const Firmware> read_firmware(const FileType& type, const Source& file,
                                              std::uint64_t max_span);

// Throws Error unless `file` is of that type.
void check_file_type(const FileType& type, const Source& file, const FormatOptions& given);

// For a file of no such type: what a shell, a log or an editor did to its text, if that shows.
std::optional<Error> misspelled_records(const Source& file);

// For a file of no such type: what it is, if it is plainly not the bytes that go into flash.
std::optional<Error> why_not_binary(const Source& file, const FormatOptions& given);

void read_elf(const Source& file, Firmware& firmware);
void read_s_records(const Source& file, Firmware& firmware);
void write_s_records(const AddressedStream& firmware, std::uint64_t end, const Sink& out);
void read_intel_hex(const Source& file, Firmware& firmware);
void write_intel_hex(const AddressedStream& firmware, std::uint64_t end, const Sink& out);

}  // namespace hbsign::formats
