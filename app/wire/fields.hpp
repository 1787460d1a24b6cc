// Results by name, as --json prints them and the service sends them.
#pragma once

#include "core/support/json.hpp"
#include "state/protocol/request.hpp"

namespace hbsign::app {

using Value = std::variant<bool, std::uint64_t, double, std::string, std::vector<std::string>>;
using Fields = std::vector<std::pair<std::string, Value>>;

Json json_of(const Fields& fields);
Fields fields_in(const Json& object);

Fields error_fields(const Error& error, Fields fields = {});  // It adds to `fields`.
Fields content_fields(const formats::Envelope& envelope);     // Such as an image's version.
Fields signature_fields(const state::Signed& made);

// The key's name, set, fingerprint and range.
Fields key_fields(const state::KeyInfo& key);
Fields status_fields(const state::KeyStatus& status);  // Those, and all else that `status` shows.

}  // namespace hbsign::app
