// Numbers and times as people write them. Each throws Error, which calls the value `name`.
#pragma once

#include <cstdint>
#include <string>

namespace hbsign {

// Decimal, or hexadecimal after "0x".
std::uint64_t parse_number(const std::string& name, const std::string& text, std::uint64_t least,
                           std::uint64_t most);

// "500ms", "30s", "5m", "2h" or "1d", in seconds.
double parse_duration(const std::string& name, const std::string& text);

}  // namespace hbsign
