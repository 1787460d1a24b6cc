#include "core/support/numbers.hpp"

#include <array>
#include <charconv>
#include <ctime>

#include "core/support/error.hpp"

namespace hbsign {

std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const char* const end = text.data() + text.size();
  std::uint64_t value = 0;
  const auto [stop, problem] =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
  return problem == std::errc{} && stop == end && value <= most ? std::optional{value}
                                                                : std::nullopt;
}

std::uint64_t parse_number(const std::string& name, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
  if (const auto value = whole_number(text, most); value && *value >= least) return *value;
  throw Error{Failure::usage, name + " cannot be " + in_quotes(text),
              "give a whole number from " + std::to_string(least) + " to " + std::to_string(most)};
}

double parse_duration(const std::string& name, const std::string& text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"ms", 0.001}, {"s", 1}, {"", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}};
  constexpr double year = 365 * 86400.0;
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto [stop, problem] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
  for (const auto& [unit, seconds] : units) {
    if (problem != std::errc{} || std::string_view{stop, end} != unit) continue;
    if (value > 0 && value * seconds <= year) return value * seconds;
  }
  throw Error{Failure::usage, name + " cannot be " + in_quotes(text),
              "give a time of at most a year, such as 500ms, 30s, 5m, 2h or 1d"};
}

std::string counted(std::uint64_t count, const std::string& noun, const std::string& plural) {
  return std::to_string(count) + ' ' + (count == 1 ? noun : plural.empty() ? noun + 's' : plural);
}

std::string utc_text(std::uint64_t time_us) {
  const auto seconds = static_cast<std::time_t>(time_us / 1000000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace hbsign
