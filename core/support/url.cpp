#include "core/support/url.hpp"

namespace hbsign {

bool is_postgres_url(std::string_view location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

bool resembles_url(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  const std::string_view start = text.substr(0, text.find('/'));
  const bool user_and_password = has("@") && start.find(':') != start.npos;
  return has("://") || has("postgresql:") || has("postgres:") || has("password=") ||
         user_and_password;
}

std::string without_credentials(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, text.find(' ', at) - at);
    if (resembles_url(word)) return std::string{text.substr(0, at)} + "postgresql://...";
    at += word.size() + 1;
  }
  return std::string{text};
}

}  // namespace hbsign
