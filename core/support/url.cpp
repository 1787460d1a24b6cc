#include "core/support/url.hpp"

#include <algorithm>

namespace hbsign {

bool is_postgres_url(std::string_view location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

std::string without_credentials(std::string_view text) {
  const std::size_t url = std::min(text.find("postgresql://"), text.find("postgres://"));
  if (url == std::string_view::npos) return std::string{text};
  return std::string{text.substr(0, url)} + "postgresql://...";
}

}  // namespace hbsign
