// Signed files of any format: what they say of themselves, and the verdict on them.
#pragma once

#include "formats/format.hpp"

namespace hbsign::formats {

// Containers that carry their content are read into memory, so they have a limit. It leaves 1 MiB
// for all that surrounds the content.
inline constexpr std::uint64_t max_attached_content = 64 << 20;
inline constexpr std::uint64_t max_container_size = max_attached_content + (1 << 20);
inline constexpr std::size_t max_signature_size = 1 << 20;

struct VerifyOptions {
  // Needed if the signature is detached. Otherwise, if set, it must equal the content inside.
  // For an encrypted image, it is the clear twin.
  ContentFile content = {};
  bool needs_attached = false;
  std::uint32_t min_security_counter = 0;
  bool exact_scheme = false;   // An HSS key with one level does not stand for its bare form too.
  std::string file_name = {};  // That of an image tells a programmer how to read it.
  std::optional<std::uint64_t> hex_address = {};  // Where an image must start.
  std::optional<std::uint64_t> slot_size = {};    // How many bytes from there its file may cover.
};

// The digest of `content` in its place, for a signature made with the option prehash.
ContentFile prehashed(ContentFile content, std::string hash);

// All of this comes from the signed bytes alone.
struct Verified {
  std::string params;
  std::uint64_t index;
  std::uint64_t chain_steps;
  Facts facts;
  Stream attached = {};  // The content, if the container holds it.
};

// `file` is the signature, container or image. Returns only if it is good; throws Error (invalid)
// if it is not, and any other Error if there is no verdict.
Verified verify(Format format, const PublicKey& key, const Source& file,
                const VerifyOptions& options = {});

// A signature as a file carries it. Finding one verifies nothing.
struct FoundSignature {
  Scheme scheme = Scheme::hss;
  Bytes bytes;
  Stream message;    // The bytes that the signature covers.
  Facts facts = {};  // Taken from those bytes alone.

  // Set if the message stands for content that it does not hold. Throws Error (invalid) unless the
  // content is that one, so no verdict is complete without calling it.
  std::function<void(const PublicKey&)> check_content = {};

  // For display only, where the signatures of one container differ in these.
  std::optional<Format> format = {};
  Facts layout = {};
};

struct Container {
  std::vector<FoundSignature> signatures;  // Empty only for an image.
  Stream attached = {};
  std::vector<std::string> signed_fields = {};
  std::vector<std::string> unsigned_fields = {};
  Facts layout = {};  // For display only: anyone can change these.
};

// Borrows `file` and `content`. For the format raw, `scheme` is the signature's. Throws Error.
Container open_container(Format format, const Source& file, Scheme scheme,
                         const ContentFile& content);

// Runs `read`. If that finds its input malformed or of another kind, this gives the error.
std::optional<Error> try_reading(const std::function<void()>& read);

// The format of a container, going by its looks; nothing for a raw signature or any other file.
// Only for hints and descriptions: a verdict needs the format that the user named.
std::optional<Format> recognise(const Source& file);

// For an audit: a signature in a published file and the bytes that it covers.
struct Published {
  PublicKey key;  // The given key, in the encoding that the signature uses.
  Bytes signature;
  Stream message;
  bool enclosed = false;  // It is on a certificate or list inside CMS, and has been verified.
};

// Each signature in `file`, of any format, that `key` could have made; throws Error if there is
// none. A detached one's message calls `content`. Both are borrowed.
std::vector<Published> read_published(const Source& file, const PublicKey& key,
                                      const ContentFile& content);

}  // namespace hbsign::formats
