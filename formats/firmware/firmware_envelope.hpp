// What the writers of all boot loaders' images share: firmware comes in, and an image goes out,
// each as a binary or in a file with addresses.
#pragma once

#include "formats/firmware/file_types.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// See check_content_size().
void check_firmware_size(const Source& content, const FormatOptions& given);

class FirmwareEnvelope : public Envelope {
 public:
  void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const final;

 protected:
  // Borrows `content`. Throws Error if it cannot be read.
  FirmwareEnvelope(const Source& content, const FormatOptions& given);

  virtual void write_binary(std::optional<Counter> counter, ByteView signature,
                            const Sink& out) const = 0;

  const Source& firmware() const { return decoded_ ? *decoded_ : content_; }  // Until finish().
  Stream firmware_stream() const;
  bool reads_addresses() const { return input_type_ != nullptr; }

  // Chooses the address of an output that has one. `in_front` of its bytes precede the input's
  // first, and `signed_address` is the one that they state already. Throws Error.
  void place(const FormatOptions& given, std::uint64_t in_front,
             std::optional<std::uint64_t> signed_address = {});
  std::optional<std::uint64_t> address() const { return address_; }

  // Ends construction. The image has `size` bytes; any input beyond them follows it as it was.
  void finish(const EnvelopeOptions& options, std::uint64_t size);

 private:
  std::shared_ptr<const Firmware> decode() const;

  const Source& content_;
  const FileType* input_type_;  // Null for a binary, as the next is.
  const FileType* output_type_;
  // In a request of several files, finish() lets it go and each pass decodes it again, so that one
  // body is held at a time.
  std::shared_ptr<const Firmware> decoded_;
  std::optional<std::uint64_t> address_;
  std::uint64_t image_size_ = 0;
  std::uint64_t input_size_ = 0;
};

}  // namespace hbsign::formats
