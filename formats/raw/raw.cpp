#include "formats/raw/raw.hpp"

namespace hbsign::formats {
namespace {

// A counter is simply the end of the message.
class RawEnvelope final : public Envelope {
 public:
  RawEnvelope(const Source& content, const EnvelopeOptions& options)
      : dropped_prefix_{options.format == Format::lms ? hss_prefix_size : 0} {
    message_.head = stream_of(content);
    if (options.with_counter) {
      message_.tail.resize(counter_size);
      message_.counter_at = 0;
    }
  }

  const Message& message() const override { return message_; }

  void write(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    out(signature.subspan(dropped_prefix_));
  }

 private:
  std::size_t dropped_prefix_;
  Message message_;
};

}  // namespace

std::unique_ptr<Envelope> make_raw_envelope(const Source& content, const EnvelopeOptions& options) {
  return std::make_unique<RawEnvelope>(content, options);
}

Container open_raw(const Source& file, Scheme scheme, const ContentFile& content) {
  if (file.size() == 0) throw malformed("the signature file is empty");
  if (file.size() > max_signature_size) {
    throw malformed("the signature file is larger than the limit of 1 MiB");
  }
  const Stream message = [content](const Sink& sink) { open_detached(content).stream(sink); };
  return {.signatures = {{scheme, read_all(file), message}}, .signed_fields = {"content"}};
}

}  // namespace hbsign::formats
