#include "app/cli/command.hpp"

#include <array>
#include <charconv>

#include "core/support/error.hpp"

namespace hbsign::app {

void Arguments::set(const std::string& name, std::vector<std::string> values) {
  values_[name] = std::move(values);
}

bool Arguments::has(const std::string& name) const { return values_.contains(name); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional{values.back()};
}

std::string Arguments::required(const std::string& name) const {
  if (auto value = text(name)) return *value;
  throw Error{Failure::usage, name + " is required", "add it; --help shows examples"};
}

std::optional<std::uint64_t> Arguments::number(const std::string& name, std::uint64_t least,
                                               std::uint64_t most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const bool hexadecimal = given->starts_with("0x") || given->starts_with("0X");
  const char* const end = given->data() + given->size();
  std::uint64_t value = 0;
  const auto [stop, problem] =
      std::from_chars(given->data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
  if (problem != std::errc{} || stop != end || value < least || value > most) {
    throw Error{
        Failure::usage, name + " cannot be " + in_quotes(*given),
        "give a whole number from " + std::to_string(least) + " to " + std::to_string(most)};
  }
  return value;
}

std::optional<double> Arguments::duration(const std::string& name) const {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"ms", 0.001}, {"s", 1}, {"", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}};
  constexpr double year = 365 * 86400.0;
  const auto given = text(name);
  if (!given) return std::nullopt;
  const char* const end = given->data() + given->size();
  double value = 0;
  const auto [stop, problem] = std::from_chars(given->data(), end, value, std::chars_format::fixed);
  for (const auto& [unit, seconds] : units) {
    if (problem != std::errc{} || std::string_view{stop, end} != unit) continue;
    if (value > 0 && value * seconds <= year) return value * seconds;
  }
  throw Error{Failure::usage, name + " cannot be " + in_quotes(*given),
              "give a time of at most a year, such as 500ms, 30s, 5m, 2h or 1d"};
}

}  // namespace hbsign::app
