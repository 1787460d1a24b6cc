// JSON is nlohmann's. Its full header is slow to compile, so only sources that need it include it.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace hbsign {

using Json = nlohmann::ordered_json;

// `text` may hold any bytes. Throws Error (usage) about `what` unless it is one JSON value, at most
// 16 deep, of at most 65,536 values, whose objects have at most 256 members and no name twice.
Json parse_json(std::string_view text, const std::string& what);

// The same, but null for whatever is not such an object.
Json object_or_null(std::string_view text);

// One line of ASCII, without its end. Bytes that are not UTF-8 become the text \xNN.
std::string json_line(const Json& value);

// For values that others wrote, in which operator[] must not be used: `object` may be of any kind.
// A member that is missing or of another kind gives null, nothing or an empty list.
const Json& member(const Json& object, std::string_view name);
std::optional<std::string> text_at(const Json& object, std::string_view name);
std::optional<std::uint64_t> whole_at(const Json& object, std::string_view name);
const Json& list_at(const Json& object, std::string_view name);

std::optional<std::string> as_text(const Json& value);

}  // namespace hbsign
