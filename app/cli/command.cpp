#include "app/cli/command.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/numbers.hpp"
#include "core/support/url.hpp"
#include "formats/format.hpp"

namespace hbsign::app {

void Option::check_choices(const std::vector<std::string>& values) const {
  for (const std::string& value : values) {
    if (choices.empty() || std::ranges::count(choices, value) > 0) continue;
    throw Error{Failure::usage, name + " cannot be " + in_quotes(without_credentials(value)),
                "choose " + formats::in_words(choices, "or")};
  }
}

void Arguments::set(const std::string& name, std::vector<std::string> values) {
  values_[name] = std::move(values);
}

void Arguments::set_default(const std::string& name, std::vector<std::string> values) {
  if (values.empty() || has(name)) return;
  set(name, std::move(values));
  defaults_.insert(name);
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
  return given ? std::optional{parse_number(name, *given, least, most)} : std::nullopt;
}

std::optional<double> Arguments::duration(const std::string& name) const {
  const auto given = text(name);
  return given ? std::optional{parse_duration(name, *given)} : std::nullopt;
}

void Arguments::refuse(const std::vector<std::string>& names, const std::string& fault,
                       const std::string& hint) const {
  const auto given = std::ranges::find_if(names, [&](const auto& name) { return has(name); });
  if (given != names.end()) throw Error{Failure::usage, *given + " " + fault, hint};
}

void Arguments::refuse_both(const std::string& one, const std::string& other) const {
  if (has(other)) refuse({one}, "contradicts " + other, "give only one");
}

}  // namespace hbsign::app
