// The route that signs.
#pragma once

#include "app/server/granted_call.hpp"

namespace hbsign::app::server {

// Does what the call asks, and answers. Returns the number of signatures.
std::size_t answer_call(Exchange& exchange, const ReceivedCall& call, GrantedCall& granted);

}  // namespace hbsign::app::server
