// Database URLs, which may hold a password.
#pragma once

#include <string>
#include <string_view>

namespace hbsign {

bool is_postgres_url(std::string_view location);

// `text` with everything after the "://" of a PostgreSQL URL cut off. A malformed URL can have its
// password anywhere, so no part is picked out.
std::string without_credentials(std::string_view text);

}  // namespace hbsign
