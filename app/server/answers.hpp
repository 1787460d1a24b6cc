// Answers of one JSON object a line.
#pragma once

#include "app/server/http/exchange.hpp"
#include "core/support/json.hpp"

namespace hbsign::app::service {

using Say = std::function<void(const Json&)>;

// What the store and its witness say may name where they are, so only the operator hears it.
bool is_for_operator(const Error& error);

// If `lines` throws when part of the answer has gone already, the Error becomes its last line.
void answer_lines(Exchange& exchange, const std::function<void(const Say&)>& lines);

// Gives the HTTP status that it chose.
unsigned answer_error(Exchange& exchange, const Error& error);

}  // namespace hbsign::app::service
