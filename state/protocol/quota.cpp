#include "state/protocol/quota.hpp"

namespace hbsign::state {

std::uint64_t check_quota(const RecentLog& recent, const Admission& admission, const Terms& terms) {
  const Order& order = admission.order;
  std::uint64_t used = 0;
  bool charged_before = false;
  for (const Charge& charge : recent.charges) {
    if (charge.grant != terms.requester.grant) continue;
    if (recent.is_of_last_day(charge)) used += charge.indices;
    charged_before |=
        charge.request_id == order.request().id && charge.fingerprint == order.fingerprint();
  }
  // Whoever writes the store can add reservations, so these make a retry only beside their charge.
  const std::uint64_t wanted = charged_before ? admission.new_indices : admission.unsigned_items;
  if (wanted == 0 || !terms.per_day || used + wanted <= *terms.per_day) return wanted;
  throw Error{Failure::denied,
              "grant " + in_quotes(terms.requester.grant) + " may take " +
                  std::to_string(*terms.per_day) + " indices in 24 hours; it has taken " +
                  std::to_string(used) + ", and this call needs " + std::to_string(wanted),
              "nothing was spent; wait, or ask for a larger quota"};
}

}  // namespace hbsign::state
