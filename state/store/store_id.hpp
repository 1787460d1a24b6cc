// A store's id: 32 hexadecimal digits, of which the last 12 check the others. In stores made with
// format 1 all are random, so an id that fails the check is wrong only if a slip explains that.
#pragma once

#include <optional>
#include <string>

namespace hbsign::state {

inline constexpr std::size_t store_id_size = 16;

std::string new_store_id();

// Whether `text` is spelled as the ids of stores and ranges are. They become names in a witness.
bool is_id(const std::string& text);

// The checked id that one wrong digit, or two neighbours swapped, would turn into `id`, which is in
// lower case. The chance that a random id has one is below 2^-38.
std::optional<std::string> id_that_was_meant(const std::string& id);

}  // namespace hbsign::state
