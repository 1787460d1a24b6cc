// Certificates for callers with the right `issue`. The service drafts them, so the grant decides.
#pragma once

#include "app/server/policy.hpp"
#include "app/server/received_call.hpp"

namespace hbsign::app::server {

// Throws Error if the call asks for more than the grant gives.
void check_issuing_call(const ReceivedCall& call, const Grant& grant);

// The request that signs a certificate for each of the call's files.
state::Request draft_certificates(const ReceivedCall& call, const Grant& grant,
                                  const PublicKey& key);

// Drafts one under each grant that may issue with this key, and throws Error if that fails.
void check_issuing_grants(const Policy& policy, const state::KeyInfo& key);

}  // namespace hbsign::app::server
