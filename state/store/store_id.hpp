// A store's id: 32 hexadecimal digits, of which the last 12 check the others.
#pragma once

#include <optional>
#include <string>

namespace hbsign::state {

inline constexpr std::size_t store_id_size = 16;

std::string new_store_id();

// `id` with the right check digits. Stores of format 1 have random ones, and go by this id too.
std::string checked_id(const std::string& id);

// Whether `text` is spelled as the ids of stores and ranges are. They become names in a witness.
bool is_id(const std::string& text);

// The checked id that one wrong digit, or two neighbours swapped, would turn into `id`, which is in
// lower case. The chance that a random id has one is below 2^-38.
std::optional<std::string> id_that_was_meant(const std::string& id);

}  // namespace hbsign::state
