// What the writers of all boot loaders' images share: firmware comes in, and an image goes out,
// each as a binary or in a file with addresses.
#pragma once

#include "formats/firmware/file_types.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// See check_content_size().
void check_firmware_size(const Source& content, const FormatOptions& given);

// It borrows `content` and `options`. What stream() and writer() give needs only `content`.
class FirmwareFiles {
 public:
  FirmwareFiles(const Source& content, const EnvelopeOptions& options);  // Throws Error.

  const Source& firmware() const { return decoded_ ? *decoded_ : content_; }
  Stream stream() const;  // Of firmware().
  bool reads_addresses() const { return decoded_ != nullptr; }
  const std::optional<Error>& refusal() const { return refusal_; }  // For the envelope.

  // Chooses the address of an output that has one. `in_front` of its bytes precede the input's
  // first, and `signed_address` is the one that they state already. Throws Error.
  std::optional<std::uint64_t> place(std::uint64_t in_front,
                                     std::optional<std::uint64_t> signed_address = {}) const;

  // Writes in the output's form what `binary` writes. The image has `size` bytes; any input beyond
  // them follows it as it was. Throws Error if it does not fit.
  Envelope::Write writer(const Envelope::Write& binary, std::uint64_t size,
                         std::optional<std::uint64_t> address) const;

 private:
  const Source& content_;
  const FormatOptions& given_;
  const FileType* output_type_;              // Null for a binary.
  std::shared_ptr<const Firmware> decoded_;  // Likewise, as the next is.
  std::function<std::shared_ptr<const Firmware>()> decode_;
  std::optional<Error> refusal_;
};

}  // namespace hbsign::formats
