// Public keys in files.
#pragma once

#include <optional>
#include <string>

#include "core/support/public_key.hpp"

namespace hbsign::formats {

std::string to_pem(const PublicKey& key);

// Reads a key or certificate however it was saved. `scheme` is needed for a raw key, and must
// agree with any other. Throws Error.
PublicKey read_public_key(ByteView file, std::optional<Scheme> scheme);

// Whether `file` holds `key` in any encoding, raw and bare LMS included. Throws Error if it holds
// no key at all.
bool holds_key(ByteView file, const PublicKey& key);

}  // namespace hbsign::formats
