// What a file claims to have been signed. Reading a claim verifies nothing.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/public_key.hpp"
#include "core/support/stream.hpp"

namespace hbsign::formats {

// Containers that carry their content are read into memory, so they have a limit. It leaves 1 MiB
// for all that surrounds the content.
inline constexpr std::uint64_t max_attached_content = 64 << 20;
inline constexpr std::uint64_t max_container_size = max_attached_content + (1 << 20);
inline constexpr std::size_t max_signers = 16;
inline constexpr std::size_t max_signature_size = 1 << 20;

using Fact = std::variant<bool, std::uint64_t, std::string, std::vector<std::string>>;
using Facts = std::vector<std::pair<std::string, Fact>>;

// Passes the same bytes to its argument each time, or throws Error.
using Stream = std::function<void(const Sink&)>;

// Opens the file that a detached signature is about, or throws Error.
using ContentFile = std::function<const Source&()>;

struct Claim {
  Scheme scheme = Scheme::hss;
  Bytes signature;
  Stream message;  // The bytes that the signature covers.
  Facts facts;     // Taken from those bytes alone.

  // Set if the message stands for content that it does not hold. Throws Error (invalid) unless the
  // content is that one, so no verdict is complete without calling it.
  std::function<void(const PublicKey&)> check_content;
};

struct Container {
  std::vector<Claim> claims;  // One a signer. Never empty.
  Stream attached;            // The content, if the container holds it.
  std::vector<std::string> signed_fields;
  std::vector<std::string> unsigned_fields;
  Facts layout;  // For display only: anyone can change these.
};

inline Error malformed(const std::string& cause) {
  return Error{
      Failure::invalid, cause,
      "check that --format is right and that the file arrived whole; do not use it as it is"};
}

Stream stream_of(Bytes bytes);

// All of a container that is parsed in memory. Throws Error beyond max_container_size.
Bytes read_container(const Source& file);

// The content of a detached signature. Throws Error if `content` is null.
const Source& open_detached(const ContentFile& content);

// Throws Error (invalid) unless `content` has exactly the bytes of `attached`.
void check_same_content(const Stream& attached, const Source& content);

// As much of the first `size` bytes as there is.
Bytes read_start(const Source& file, std::size_t size);

}  // namespace hbsign::formats
