// The rule of quotas: a grant has at most so many indices reserved in any 24 hours.
#pragma once

#include "state/protocol/recent_log.hpp"

namespace hbsign::state {

// The indices that this try is charged for. Throws Error if the quota has no room for them.
std::uint64_t check_quota(const RecentLog& recent, const Admission& admission, const Terms& terms);

}  // namespace hbsign::state
