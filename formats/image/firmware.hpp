// What the images of all boot loaders share: firmware comes in, and an image goes out, each as a
// binary or as Intel HEX.
#pragma once

#include "formats/codec/intel_hex.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// See check_content_size().
void check_firmware_size(const Source& content, const FormatOptions& options);

bool is_named_as_hex(Format format, const std::string& path);
void check_is_intel_hex(const Source& content);

// The bytes that a signed image puts in flash. Borrows `file`. Throws Error (invalid) for bad HEX.
std::shared_ptr<const Source> flashed_bytes(const Source& file);

void check_not_rolled_back(std::uint32_t security_counter, const Policy& policy);

class FirmwareEnvelope : public Envelope {
 public:
  const Message& message() const final { return message_; }
  ImageFacts facts() const final { return facts_; }
  std::vector<Error> warnings() const final { return warnings_; }
  void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const final;

 protected:
  // Borrows `content`. Throws Error if it is something that no device would run.
  FirmwareEnvelope(const Source& content, const FormatOptions& given);

  virtual void write_binary(std::optional<Counter> counter, ByteView signature,
                            const Sink& out) const = 0;

  const Source& firmware() const { return *held_; }  // Only until place().
  Stream firmware_stream() const;
  bool writes_hex() const { return output_address_.has_value(); }

  void check_slot(const FormatOptions& given, std::uint64_t image_size) const;

  // Ends construction. The output has `size` bytes, of which `in_front` precede the input's first.
  // From `kept_from` on it is the input unchanged, so gaps there stay gaps.
  void place(const FormatOptions& given, std::uint64_t size, std::uint64_t in_front,
             std::uint64_t kept_from = UINT64_MAX);

  Message message_;
  ImageFacts facts_;
  std::vector<Error> warnings_;

 private:
  void examine_unconverted();
  std::optional<std::string> far_gap() const;

  const Source& content_;
  // Decoded HEX is let go by place(), and decoded again for each pass, so that a request of many
  // files holds one body at a time.
  std::shared_ptr<const Source> held_;
  std::optional<std::uint64_t> input_address_;   // If the input is HEX.
  std::optional<std::uint64_t> output_address_;  // If the output is.
  std::vector<Gap> gaps_;
  bool address_is_doubtful_ = false;
};

}  // namespace hbsign::formats
