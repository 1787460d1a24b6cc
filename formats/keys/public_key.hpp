// Public keys: their schemes, one LMS tree in its two encodings, and their forms in files.
#pragma once

#include <optional>
#include <string>

#include "core/support/public_key.hpp"
#include "hbs/inspect.h"

namespace hbsign::formats {

// RFC 8554, Section 6: HSS puts L before a key and Nspk before a signature.
inline constexpr std::size_t hss_prefix_size = 4;
std::uint64_t hss_levels(const PublicKey& key);

std::string name_of(Scheme scheme);          // In lower case, such as "xmssmt".
std::string title_of(Scheme scheme);         // As the RFCs spell it.
Scheme scheme_named(std::string_view name);  // Throws Error.

// The same key for `scheme`, if there is one: only bare LMS and HSS with one level convert.
std::optional<PublicKey> convert(const PublicKey& key, Scheme scheme);

// The same, but throws Error, which says that `purpose` needs that scheme.
PublicKey convert_for(const PublicKey& key, Scheme scheme, const std::string& purpose);

// HSS with one level for a bare LMS key; any other key as it is.
PublicKey with_hss_prefix(const PublicKey& key);

// The set of the top tree, unless it is not a standard one.
std::optional<hbs_params> standard_params(const PublicKey& key);

// Whether a counter at `offset`, ending the message, fills the last whole words that fit in a block
// of the message hash. A trial then costs one compression, whose first rounds all trials share.
bool is_cheap_counter_offset(const PublicKey& key, std::uint64_t offset);

// A SubjectPublicKeyInfo by RFC 9802. A bare LMS key is written as HSS with one level.
Bytes to_der(const PublicKey& key);
std::string to_pem(const PublicKey& key);

// The bare LMS key as MCUboot's imgtool keeps it. Throws Error.
inline constexpr const char* mcuboot_key_label = "MCUBOOT LMS PUBLIC KEY";
std::string to_mcuboot_pem(const PublicKey& key);

// A COSE_Key by RFC 8778. Throws Error.
Bytes to_cose_key(const PublicKey& key);

// A C header that defines an initialiser for hbs_key, or with several keys for an array of them.
// Characters that cannot stand in a C identifier become underscores. Throws Error.
std::string to_c_header(const std::vector<PublicKey>& keys, std::string_view symbol,
                        std::optional<std::size_t> signature_size);

// Reads a key or certificate however it was saved. `scheme` is needed for a raw key, and must
// agree with any other. Throws Error.
PublicKey read_public_key(ByteView file, std::optional<Scheme> scheme);

// Whether `file` holds `key` in any encoding, raw and bare LMS included. Throws Error if it holds
// no key at all.
bool holds_key(ByteView file, const PublicKey& key);

// The schemes in which `bytes` are a raw key of a standard set.
std::vector<Scheme> schemes_that_fit(ByteView bytes);

}  // namespace hbsign::formats
