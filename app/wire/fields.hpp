// Results by name, as --json prints them and the service sends them. Each is a JSON object.
#pragma once

#include <nlohmann/json.hpp>

#include "core/support/json.hpp"
#include "state/protocol/request.hpp"

namespace hbsign::app {

Json error_fields(const Error& error, Json fields = {});  // It adds to `fields`.
Json content_fields(const formats::Envelope& envelope);   // Such as an image's version.
Json signature_fields(const state::Signed& made);

// The key's name, set, fingerprint and range.
Json key_fields(const state::KeyInfo& key);
Json status_fields(const state::KeyStatus& status);  // Those, and all else that `status` shows.

}  // namespace hbsign::app
