// What the service and its clients say to each other. docs/service-api.md describes it.
#pragma once

#include "app/wire/fields.hpp"

namespace hbsign::app {

// A body of this type is a manifest on one line, and then the files that it lists, end to end.
inline constexpr const char* call_type = "application/vnd.hbsign.call";

// A caller who accepts this type gets the signature file or container, and no JSON.
inline constexpr const char* file_type = "application/octet-stream";

inline constexpr const char* lines_type = "application/x-ndjson";

// As --json prints an error, and with its exit code.
Json error_line(const Error& error);
std::optional<Error> error_in(const Json& line);

// A member of an answer. They throw Error if it is missing or of another kind.
std::string text_in(const Json& object, const char* name);
std::uint64_t whole_in(const Json& object, const char* name);
Bytes bytes_in(const Json& object, const char* name);

void learn_range(state::KeyInfo& key, const Json& result);  // How much is left, and any reuse.

Error unexpected_answer(const std::string& fault);

}  // namespace hbsign::app
