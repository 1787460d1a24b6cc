// Numbers and times as people write them. A parser throws Error, which calls the value `name`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace hbsign {

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most);
std::uint64_t parse_number(const std::string& name, const std::string& text, std::uint64_t least,
                           std::uint64_t most);

// "500ms", "30s", "5m", "2h" or "1d", in seconds.
double parse_duration(const std::string& name, const std::string& text);

// "1 signature" or "2 signatures". Give `plural` if it is not the noun with an s.
std::string counted(std::uint64_t count, const std::string& noun, const std::string& plural = {});

std::string utc_text(std::uint64_t time_us);  // RFC 3339, in UTC.

}  // namespace hbsign
