// Public keys in files.
#pragma once

#include <optional>
#include <string>

#include "core/support/public_key.hpp"

namespace hbsign::formats {

// A SubjectPublicKeyInfo by RFC 9802. A bare LMS key is written as HSS with one level.
Bytes to_der(const PublicKey& key);
std::string to_pem(const PublicKey& key);

// A C header that defines `symbol`_public_key and an initialiser for hbs_key. Characters that
// cannot stand in a C identifier become underscores.
std::string to_c_header(const PublicKey& key, std::string_view symbol);

// Reads a key or certificate however it was saved. `scheme` is needed for a raw key, and must
// agree with any other. Throws Error.
PublicKey read_public_key(ByteView file, std::optional<Scheme> scheme);

// Whether `file` holds `key` in any encoding, raw and bare LMS included. Throws Error if it holds
// no key at all.
bool holds_key(ByteView file, const PublicKey& key);

// The schemes in which `bytes` are a raw key of a standard set.
std::vector<Scheme> schemes_that_fit(ByteView bytes);

}  // namespace hbsign::formats
