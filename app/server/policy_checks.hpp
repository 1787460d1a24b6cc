// What only the grants of a policy together can get wrong. Each check throws Error.
#pragma once

#include "app/server/policy.hpp"
#include "state/store/key_info.hpp"

namespace hbsign::app::server {

// Every quorum can be reached, and no requester can pass for one of its approvers.
void check_approvers(const Policy& policy);

// How many different people may approve a request of this grant.
std::size_t count_approvers(const Policy& policy, const Grant& requester, const std::string& key);

// No grant gets round another's approvals or limit on counters, unless it lists that very format.
void check_stand_ins(const Policy& policy, const state::KeyInfo& key);

}  // namespace hbsign::app::server
