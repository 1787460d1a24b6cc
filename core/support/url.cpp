#include "core/support/url.hpp"

#include <cctype>

namespace hbsign {
namespace {

bool has_scheme_or_password(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  return has("://") || has("postgresql:") || has("postgres:") || has("password=");
}

// USER:PASSWORD@HOST.
bool has_user_and_password(std::string_view text) {
  return text.find('@') != text.npos && text.substr(0, text.find('/')).find(':') != text.npos;
}

// Like fw:v1@2.bin, with a suffix and with no port or database after the @.
bool ends_like_a_file(std::string_view text) {
  const std::string_view end = text.substr(text.rfind('@') + 1);
  const std::size_t dot = end.rfind('.');
  return end.find_first_of(":/") == end.npos && dot != end.npos && dot + 1 < end.size() &&
         std::isalpha(static_cast<unsigned char>(end[dot + 1])) != 0;
}

// With its "://", or nothing.
std::string scheme_of(std::string_view word) {
  const std::size_t end = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789");
  if (end == word.npos || !word.substr(end).starts_with("://")) return {};
  return std::string{word.substr(0, end + 3)};
}

bool may_hold_a_secret(std::string_view word) {
  const std::string scheme = scheme_of(word);
  if (scheme == "https://" || scheme == "http://" || scheme == "s3://")
    return word.find_first_of("@=?") != word.npos;
  return has_scheme_or_password(word) || (has_user_and_password(word) && !ends_like_a_file(word));
}

bool starts_with_libpq_keyword(std::string_view text) {
  constexpr std::string_view keywords =
      " host hostaddr port dbname user password passfile service sslmode options connect_timeout "
      "application_name ";
  std::string word{text.substr(0, text.find('='))};
  std::erase(word, ' ');
  return text.find('=') != text.npos && keywords.find(' ' + word + ' ') != text.npos;
}

}  // namespace

bool is_postgres_url(std::string_view location) {
  return location.starts_with("postgresql://") || location.starts_with("postgres://");
}

bool resembles_url(std::string_view text) {
  return has_scheme_or_password(text) || has_user_and_password(text) ||
         starts_with_libpq_keyword(text);
}

std::string without_credentials(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, text.find(' ', at) - at);
    if (may_hold_a_secret(word)) return std::string{text.substr(0, at)} + scheme_of(word) + "...";
    at += word.size() + 1;
  }
  return std::string{text};
}

}  // namespace hbsign
