// The containers that `sign` writes: what each one signs, and how it carries the signature.
#pragma once

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/message.hpp"
#include "core/support/sha256.hpp"
#include "formats/format.hpp"

namespace hbsign::formats {

// An encrypted image is signed and verified in memory, with the body of its clear twin.
inline constexpr std::uint64_t max_plain_size = 16 << 20;

// What the caller chose. option_table() says what each one means.
struct FormatOptions {
  std::optional<std::string> image_version;
  std::optional<std::uint64_t> security_counter;
  std::optional<std::uint64_t> load_address;
  std::optional<std::uint64_t> slot_size;
  std::optional<std::uint64_t> header_size;
  bool header_in_place = false;
  bool bare_lms = false;
  bool add_signature = false;
  std::optional<std::string> plain;  // The file's content.
  bool embed_key = false;
  std::optional<std::string> image_hash;
  std::optional<std::uint64_t> partition;
  std::vector<std::string> tlv;
  std::optional<std::string> input_format;
  std::optional<std::string> output_format;
  std::optional<std::uint64_t> hex_address;
  std::optional<std::uint64_t> max_gap;
  std::optional<std::uint64_t> trailer_size;
  std::optional<std::string> prehash;
  bool detached = false;
  std::optional<std::string> cert;  // The file's content.
  bool attached = false;
  bool as_pem = false;  // For x509. It changes nothing that is signed, and is not in the table.
};

struct OptionRow {
  using Switch = bool FormatOptions::*;
  using Number = std::optional<std::uint64_t> FormatOptions::*;
  using Text = std::optional<std::string> FormatOptions::*;
  using List = std::vector<std::string> FormatOptions::*;

  std::string name;
  std::variant<Switch, Number, Text, List> member;
  std::vector<Format> formats;  // Those that take it.
  std::string value_name;       // For "FILE" the value is that file's content, never its path.
  std::string help;
  std::uint64_t most = 1;  // Of a number, or the bytes of a file.
  std::vector<std::string> choices = {};
  bool spells_only = false;  // It changes nothing that is signed, or only the message's tail.

  bool is_for(Format format) const { return std::ranges::count(formats, format) != 0; }
};
const std::vector<OptionRow>& option_table();

// The options that were given and bear on the signature, in the table's order; a switch has the
// value 1. Stores keep a hash of this list with each request id, so an option must add nothing
// while it is not given.
using OptionValue = std::variant<std::uint64_t, std::string>;
std::vector<std::pair<std::string, OptionValue>> listed(const FormatOptions& given);
std::vector<OptionValue> values_of(const OptionRow& row, const FormatOptions& given);

struct EnvelopeOptions {
  Format format;
  PublicKey key;               // Never bare LMS.
  std::size_t signature_size;  // With the HSS prefix.
  bool with_counter;           // Leave room in the message for a tuning counter.
  FormatOptions given;
  std::string params = {};  // The name of the key's set, with all levels.
  bool is_alone = false;    // Its request has no other file, so it may keep what it has decoded.
};

// What a signature will commit a device to, read from the bytes that are to be signed.
struct ImageFacts {
  std::optional<std::string> image_version;
  std::optional<std::uint32_t> security_counter;
  std::optional<std::string> subject = {};  // Of a certificate or request.
  std::optional<std::string> serial = {};
};

// What else the signature could be passed off as.
struct OtherUses {
  std::vector<Format> formats;  // Those that would sign this very message, and fit the key.
  bool may_be_digest = false;   // Of any image, for all that its bytes show.
};

// A pure function of content and options, with no clock and no randomness: a retried request must
// sign the same bytes.
struct Envelope {
  // Writes the signature file or container. `signature` is for options.key, so never bare LMS.
  using Write = std::function<void(std::optional<Counter>, ByteView signature, const Sink& out)>;

  Message message;
  Write write;
  ImageFacts facts = {};
  OtherUses other_uses = {};

  // Why no index must be spent on this content. It is not thrown, since a retry still gets the
  // signature that an earlier release has made of it.
  std::optional<Error> refusal = {};

  // The hash of what `write` gives. A format sets the second if it can spare a pass over content.
  Sha256Digest output_sha256(std::optional<Counter> counter, ByteView signature) const;
  std::function<Sha256Digest(std::optional<Counter>, ByteView signature)> quick_sha256 = {};
};

// Borrows `content`. Throws Error for everything that can be refused before an index is reserved.
Envelope make_envelope(const Source& content, const EnvelopeOptions& options);

// The part of those refusals that concerns size and reads next to nothing, so that a caller can
// make it before hashing the content.
void check_content_size(const Source& content, const EnvelopeOptions& options);

// The most that content may have, and whether the output leaves it out.
std::uint64_t content_limit(Format format, const FormatOptions& given);
bool is_detached(Format format, const FormatOptions& given);

// For a message that has no room for a counter. The hint offers the randomizer if that could be
// tuned in a message of `size` bytes.
Error no_place_for_counter(const std::string& cause, const PublicKey& key, std::uint64_t size);

// Whether the content is firmware that must be decoded, and is then held in memory.
bool is_decoded_in_memory(Format format, const Source& content);

// A file's name promises its form. An image that is written to `path` takes that form, unless
// `given` has one, and firmware that is read from `path` must have it. These throw Error.
void choose_output_format(Format format, FormatOptions& given, const std::string& path);
void check_input_name(Format format, const FormatOptions& given, const std::string& path,
                      const Source& content);

}  // namespace hbsign::formats
