// Answers of one JSON object a line.
#pragma once

#include "app/server/http/exchange.hpp"
#include "core/support/hooks.hpp"
#include "core/support/json.hpp"

namespace hbsign::app::server {

using Say = std::function<void(const Json&)>;

// If `lines` throws when part of the answer has gone already, the Error also becomes its last line.
void answer_lines(Exchange& exchange, const std::function<void(const Say&)>& lines);

// It logs the error too, with its subject, which callers never see. Gives the HTTP status that it
// chose.
unsigned answer_error(Exchange& exchange, const Error& error, const Hooks& hooks);

}  // namespace hbsign::app::server
