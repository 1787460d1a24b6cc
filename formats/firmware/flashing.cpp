#include "formats/firmware/flashing.hpp"

#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

// Null for a binary.
std::shared_ptr<const Firmware> decode_image(const Source& file) {
  const Bytes start = read_start(file, 4);
  if (looks_like_image(start) || looks_like_wolfboot(start)) return nullptr;
  const FileType* const type = file_type_of(file);
  if (type == nullptr || type->write == nullptr) return nullptr;
  try {
    return read_firmware(*type, file, max_image_span);
  } catch (const Error& error) {
    if (error.failure() != Failure::usage) throw;
    throw malformed(error.what());
  }
}

Error unsafe_to_flash(const std::string& cause, const std::string& why) {
  return {Failure::invalid, cause, "do not flash it: " + why};
}

// Even a blank record makes a programmer erase the sector that it points to.
void check_extent(Format format, const Source& binary, bool has_records,
                  std::optional<std::uint64_t> slot_size) {
  if (slot_size && binary.size() > *slot_size) {
    throw unsafe_to_flash("the file covers " + std::to_string(binary.size()) + " bytes, which is " +
                              std::to_string(binary.size() - *slot_size) + " more than --slot-size",
                          "it would overwrite other memory");
  }
  if (!slot_size && has_records && format != Format::wolfboot && reaches_far_past_image(binary)) {
    throw unsafe_to_flash("the file has blank records more than 4 KiB behind its image",
                          "they would erase that memory; if it is in your slot, add --slot-size");
  }
}

// Where an image starts: by the addresses of its file, and by its own signed word.
struct ImageAddress {
  ImageAddress(Format format, const Source& binary, const Firmware* firmware)
      : is_signed_for{format != Format::wolfboot ? parse_image(binary).signed_address()
                                                 : std::nullopt},
        lies_at{firmware != nullptr ? firmware->address() : is_signed_for} {}

  void report(Facts& facts) const {
    if (!lies_at) return;
    facts.emplace_back("hex_address", *lies_at);
    facts.emplace_back("address_signed", lies_at == is_signed_for);
  }

  void check(std::optional<std::uint64_t> expected, const std::string& whose) const {
    if (!expected || lies_at == expected) return;
    if (!lies_at) {
      throw Error{Failure::usage, "the image is a binary that does not say where it starts",
                  "leave out --hex-address"};
    }
    throw unsafe_to_flash("the image starts at " + address_text(*lies_at) + ", but " + whose +
                              " is " + address_text(*expected),
                          "it would overwrite other memory");
  }

  std::optional<std::uint64_t> is_signed_for;
  std::optional<std::uint64_t> lies_at;
};

}  // namespace

std::shared_ptr<const Source> flashed_bytes(const Source& file) {
  if (std::shared_ptr<const Firmware> firmware = decode_image(file)) return firmware;
  return {std::shared_ptr<const Source>{}, &file};
}

Container open_flashed(Format format, const Source& file, Scheme scheme,
                       const ContentFile& content) {
  const std::shared_ptr<const Firmware> firmware = decode_image(file);
  const Source& binary = firmware ? *firmware : file;
  Container container = row_of(format).reader(binary, scheme, content);
  ImageAddress{format, binary, firmware.get()}.report(container.layout);
  for (FoundSignature& found : container.signatures) {
    found.message = [firmware, borrowing = found.message](const Sink& sink) { borrowing(sink); };
  }
  return container;
}

// A programmer writes every record that it finds, wherever that points, before any loader runs.
Verified verify_flashed(Format format, const PublicKey& key, const Source& file,
                        const VerifyOptions& options) {
  const std::shared_ptr<const Firmware> firmware = decode_image(file);
  const Source& binary = firmware ? *firmware : file;
  if (const std::optional<Error> fault = firmware ? std::nullopt : misspelled_records(file))
    throw Error{Failure::invalid, std::string{"the file is no image: "} + fault->what(),
                fault->hint()};
  Verified verified = row_of(format).verifier(format, key, binary, options);

  if (names_foreign_type(options.file_name)) {
    throw unsafe_to_flash("the file is an image that is named as another type of file",
                          "a programmer for that type would find other bytes in it, or none");
  }
  const FileType* const named = file_type_of_path(options.file_name);
  if (!firmware && named != nullptr && holds_record(file, named->mark)) {
    throw unsafe_to_flash(
        "the file is a binary image that is named as " + named->title + " and holds such records",
        "a programmer would write those records in place of the image");
  }
  if (firmware && firmware->records_are_doubtful) {
    throw unsafe_to_flash("the file has records that start a line, and others behind other text",
                          "programmers differ on which of them count");
  }
  if (firmware && firmware->address_is_doubtful) {
    throw unsafe_to_flash("the file mixes address records of the types 02 and 04",
                          "programmers differ on where its image lies");
  }
  if (firmware && format != Format::wolfboot && has_data_after_image(binary)) {
    throw unsafe_to_flash("the file holds unsigned data beside its signed image",
                          "only an image that is joined to nothing else can be verified");
  }
  check_extent(format, binary, firmware != nullptr, options.slot_size);
  const ImageAddress address{format, binary, firmware.get()};
  address.check(address.is_signed_for, "its signed address");
  address.check(options.hex_address, "--hex-address");
  address.report(verified.facts);
  return verified;
}

void check_not_rolled_back(std::uint32_t security_counter, const VerifyOptions& options) {
  if (security_counter >= options.min_security_counter) return;
  throw Error{Failure::invalid,
              "the image is signed, but its security counter, " + std::to_string(security_counter) +
                  ", is below the minimum of " + std::to_string(options.min_security_counter),
              "use a newer image"};
}

}  // namespace hbsign::formats
