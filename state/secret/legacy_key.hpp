// The private key files of other signers, for a one-way import.
#pragma once

#include "core/sign/private_key.hpp"

namespace hbsign::state {

struct LegacyKey {
  std::string signer;
  sign::ParameterSet parameters;
  Secret seed;
  std::uint64_t next_index;  // As the file records it.
  Bytes public_key;          // As the file records it, or empty. Recompute it before use.
};

// The traversal state that may follow an xmss-reference key need not be read.
inline constexpr std::size_t legacy_key_prefix = 4096;

// These throw Error.
LegacyKey read_hash_sigs_key(ByteView file);
LegacyKey read_wolfboot_key(ByteView file);
LegacyKey read_pyhsslms_key(ByteView file);

// The file does not say whether it is XMSS or XMSS^MT. Without `scheme` its layout decides, and
// where that fits both, this throws.
LegacyKey read_xmss_reference_key(ByteView file, std::optional<Scheme> scheme);

// Where this store's range starts: `margin` after the recorded index, in case the file is behind,
// and for HSS at a fresh top-level leaf, so that no parent leaf signs a second time.
// Throws Error if nothing is left.
std::uint64_t first_safe_index(const LegacyKey& key, std::uint64_t margin);

}  // namespace hbsign::state
