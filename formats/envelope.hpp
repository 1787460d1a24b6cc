// The containers that `sign` writes: what each one signs, and how it carries the signature.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/support/message.hpp"
#include "core/support/public_key.hpp"

namespace hbsign::formats {

enum class Format { raw, lms, image, mcuboot_lms, cms, cose, x509 };

std::string_view name_of(Format format);
std::string flag_of(Format format);  // Such as "--format cms".
bool is_image(Format format);
Format format_named(std::string_view name);  // Throws Error.

struct ImageOptions {
  std::optional<std::string> version;
  std::optional<std::uint32_t> security_counter;
  std::optional<std::uint32_t> load_address;
  std::optional<std::uint64_t> slot_size;
  std::optional<std::uint16_t> header_size;
  bool header_in_place = false;
  bool bare_lms = false;  // Carry the signature of a one-level key without the HSS prefix.

  bool operator==(const ImageOptions&) const = default;
};

struct EnvelopeOptions {
  Format format;
  PublicKey key;               // Never bare LMS.
  std::size_t signature_size;  // With the HSS prefix.
  bool with_counter;           // Leave room in the message for a tuning counter.
  ImageOptions image;
};

// A pure function of content and options, with no clock and no randomness: a retried request must
// sign the same bytes.
class Envelope {
 public:
  Envelope() = default;
  Envelope(const Envelope&) = delete;  // Its message may point into it.
  Envelope& operator=(const Envelope&) = delete;
  virtual ~Envelope() = default;

  virtual const Message& message() const = 0;

  // What follows the name of the signed file in the output's default name, such as ".img".
  virtual std::string_view suffix() const = 0;

  // Writes the signature file or container. `signature` is for options.key, so never bare LMS.
  virtual void write(std::optional<Counter> counter, ByteView signature, const Sink& out) const = 0;
};

// Borrows `content`. Throws Error for everything that can be refused before an index is reserved.
std::unique_ptr<Envelope> make_envelope(const Source& content, const EnvelopeOptions& options);

// The part of those refusals that concerns size and reads next to nothing, so that a caller can
// make it before hashing the content.
void check_content_size(const Source& content, const EnvelopeOptions& options);

// Throws Error unless `format` defines signatures by keys of this kind.
void check_format_fits(Format format, const PublicKey& key);

// The other way, for `audit`: a signature in a published file and the bytes that it covers.
struct Published {
  PublicKey key;  // The given key, in the encoding that the signature uses.
  Bytes signature;
  std::function<void(const Sink&)> message;
};

// Each signature in `file`, of any format, that `key` could have made; throws Error if there is
// none. A detached one's message calls `content`. Both are borrowed.
std::vector<Published> read_published(const Source& file, const PublicKey& key,
                                      const std::function<const Source&()>& content);

}  // namespace hbsign::formats
