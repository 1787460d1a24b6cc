// The four schemes by name, and one LMS tree in its two encodings.
#pragma once

#include <optional>
#include <string>

#include "core/support/public_key.hpp"
#include "hbs/inspect.h"

namespace hbsign::formats {

// RFC 8554, Section 6: HSS puts L before a key and Nspk before a signature.
inline constexpr std::size_t hss_prefix_size = 4;

std::string name_of(Scheme scheme);          // As --scheme spells it.
std::string title_of(Scheme scheme);         // As the RFCs do.
Scheme scheme_named(std::string_view name);  // Throws Error.

hbs_scheme verifier_scheme(Scheme scheme);
Scheme scheme_of(hbs_scheme scheme);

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

}  // namespace hbsign::formats
