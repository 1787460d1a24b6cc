// Database URLs, which may hold a password.
#pragma once

#include <string>
#include <string_view>

namespace hbsign {

bool is_postgres_url(std::string_view location);

// Whether `text` is such a URL, or looks like an attempt at one or at libpq's "keyword=value" form.
bool resembles_url(std::string_view text);

// `text` with everything cut off from the first word that may be a URL with a password. A malformed
// one can have it anywhere, so only the scheme stays.
std::string without_credentials(std::string_view text);

}  // namespace hbsign
