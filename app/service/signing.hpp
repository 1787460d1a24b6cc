// The route that signs.
#pragma once

#include "app/service/call.hpp"
#include "app/service/identity/caller.hpp"
#include "app/service/keyring.hpp"

namespace hbsign::app::service {

// The grant that this request comes under. Throws Error if none allows its format and search.
const Grant& grant_for(const Caller& caller, const std::string& key, const state::Request& request);

// Signs or exports a job, and answers. Returns the number of signatures.
std::size_t answer_call(Exchange& exchange, const ReceivedCall& call, const Caller& caller,
                        const ServedKey& served, const sign::Resources& resources);

}  // namespace hbsign::app::service
