#include "formats/firmware/file_types.hpp"

#include <strings.h>

#include <algorithm>
#include <filesystem>

#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

const FileType* find_file_type(const std::function<bool(const FileType&)>& test) {
  static const std::vector<FileType> types{
      {"elf", "ELF", {".elf", ".axf"}, 0, read_elf, nullptr},
      {"srec",
       "S-record",
       {".srec", ".s19", ".s28", ".s37", ".mot"},
       'S',
       read_s_records,
       write_s_records},
      {"hex", "Intel HEX", {".hex", ".ihex", ".ihx"}, ':', read_intel_hex, write_intel_hex}};
  const auto found = std::ranges::find_if(types, test);
  return found == types.end() ? nullptr : &*found;
}

bool has_suffix(const std::string& path, const std::vector<std::string>& suffixes) {
  const std::string suffix = std::filesystem::path{path}.extension();
  return std::ranges::any_of(suffixes, [&](const std::string& one) {
    return strcasecmp(one.c_str(), suffix.c_str()) == 0;
  });
}

constexpr const char* unless_meant = "if its bytes are meant as they are, use --input-format bin";

}  // namespace

const FileType* file_type_named(const std::string& name) {
  return find_file_type([&](const FileType& type) { return type.name == name; });
}

const FileType* file_type_of_path(const std::string& path) {
  return find_file_type([&](const FileType& type) { return has_suffix(path, type.suffixes); });
}

bool names_foreign_type(const std::string& path) {
  const FileType* const type = file_type_of_path(path);
  return type != nullptr ? type->write == nullptr : has_suffix(path, {".uf2", ".dfu"});
}

const FileType* file_type_of(const Source& file) {
  const FileType* found = find_file_type([&](const FileType& type) {
    return type.mark != 0 ? starts_with_records(file, type.mark)
                          : text_of(read_start(file, 4)) == "\177ELF";
  });
  if (found == nullptr || file.size() <= 256 << 20) return found;
  throw Error{Failure::usage, "the " + found->title + " file is larger than the limit of 256 MiB",
              "use the raw binary"};
}

std::shared_ptr<const Firmware> read_firmware(const FileType& type, const Source& file,
                                              std::uint64_t max_span) {
  auto firmware = std::make_shared<Firmware>(max_span);
  type.read(file, *firmware);
  if (firmware->size() > 0) return firmware;
  throw Error{Failure::usage, "the " + type.title + " file holds no data",
              "check the build that made it"};
}

void check_file_type(const FileType& type, const Source& file, const FormatOptions& given) {
  const FileType* const found = file_type_of(file);
  if (found == &type) return;
  const std::string cause = "the file should be " + type.title + ", but is ";
  const std::string remedy = "export it again from your build";
  if (found != nullptr) throw Error{Failure::usage, cause + found->title, remedy};
  throw why_not_binary(file, given)
      .value_or(Error{Failure::usage, cause + "a binary", remedy}.with_hint(unless_meant));
}

std::optional<Error> misspelled_records(const Source& file) {
  constexpr std::size_t shortest = 32;
  const Bytes sample = read_start(file, sample_size);
  // Firmware has runs of zeros, and text in UTF-16 has none.
  const bool has_run = std::search_n(sample.begin(), sample.end(), 2, 0) != sample.end();
  if (sample.size() < shortest || has_run) return std::nullopt;
  return misspelling(sample, "it");
}

std::optional<Error> why_not_binary(const Source& file, const FormatOptions& given) {
  const Bytes sample = read_start(file, sample_size);
  const std::string_view start = text_of(sample);
  const auto is = [&](const std::string& what, const std::string& remedy) {
    const Error fault{Failure::usage, "the file is " + what, remedy};
    return given.add_signature ? fault : fault.with_hint(unless_meant);  // That takes only images.
  };
  if (start.empty()) return is("empty", "check the build that made it");
  if (start.starts_with("UF2\nWQ]\x9e"))
    return is("a UF2 file", "convert it with \"uf2conv.py --convert\"");
  if (start.starts_with("DfuSe\1"))
    return is("a DfuSe file", "unpack it with \"dfuse-pack.py -d\"");
  if (start.starts_with("version https://git-lfs."))
    return is("a Git LFS pointer", "fetch the firmware with \"git lfs pull\"");
  if (const std::optional<Error> fault = misspelled_records(file))
    return is(std::string{"text that cannot be read: "} + fault->what(), fault->hint());
  // Bytes such as those of erased flash are no control characters, and yet are not text.
  if (!as_text(sample) || std::ranges::min(sample) >= 0x80) return std::nullopt;
  return is("text, and no line of it starts with a record",
            "convert it to a binary or Intel HEX, as \"base64 -d\" or srec_cat may");
}

bool is_decoded_in_memory(Format format, const Source& content) {
  return row_of(format).kind == FormatKind::image && file_type_of(content) != nullptr;
}

void choose_output_format(Format format, FormatOptions& given, const std::string& path) {
  if (given.output_format || row_of(format).kind != FormatKind::image) return;
  if (names_foreign_type(path)) {
    throw Error{Failure::usage, in_quotes(path) + " names a type of file that hbsign cannot write",
                "name the output NAME.bin, NAME.hex or NAME.srec, and convert that"};
  }
  if (const FileType* type = file_type_of_path(path)) given.output_format = type->name;
}

void check_input_name(Format format, const FormatOptions& given, const std::string& path,
                      const Source& content) {
  if (given.input_format || row_of(format).kind != FormatKind::image) return;
  if (const FileType* type = file_type_of_path(path)) check_file_type(*type, content, given);
}

}  // namespace hbsign::formats
