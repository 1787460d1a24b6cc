#include "state/protocol/quota.hpp"

#include <algorithm>

#include "core/support/numbers.hpp"
#include "state/protocol/recent_log.hpp"

namespace hbsign::state {

void Usage::add(std::uint64_t indices, std::uint64_t time_us, std::uint64_t previous_us) {
  const auto count = [&](std::uint64_t from_us, std::uint64_t until_us) {
    changes_[from_us] += static_cast<std::int64_t>(indices);
    changes_[until_us] -= static_cast<std::int64_t>(indices);
  };
  const auto day_before = [](std::uint64_t us) { return us - std::min(us, day_us - 1); };
  const auto [early_us, late_us] = std::minmax(time_us, previous_us);
  if (day_before(late_us) <= early_us + day_us) {
    count(day_before(early_us), late_us + day_us);
  } else {
    count(day_before(early_us), early_us + day_us);
    count(day_before(late_us), late_us + day_us);
  }
  total_ += indices;
}

std::uint64_t Usage::at(std::uint64_t now_us) {
  for (; !changes_.empty() && changes_.begin()->first <= now_us; changes_.erase(changes_.begin()))
    counted_ += changes_.begin()->second;
  return static_cast<std::uint64_t>(counted_);
}

std::uint64_t check_quota(RecentLog& recent, const Admission& admission,
                          const GrantLimits& limits) {
  const Order& order = admission.order;
  const std::uint64_t used = recent.used_in_last_day(limits.requester.grant);
  const bool charged_before = recent.was_charged(limits.requester.grant, order);
  if (charged_before && order.key().hsm) return 0;  // A token's retry finds no reservations.
  // Whoever writes the store can add reservations, so these make a retry only beside their charge.
  const std::uint64_t wanted = charged_before ? admission.new_indices : admission.unsigned_items;
  if (wanted == 0 || !limits.per_day || used + wanted <= *limits.per_day) return wanted;
  throw Error{Failure::denied,
              "grant " + in_quotes(limits.requester.grant) + " may take " +
                  counted(*limits.per_day, "index", "indices") + " in 24 hours; it has taken " +
                  std::to_string(used) + ", and this call needs " + std::to_string(wanted),
              "nothing was spent; wait, or ask for a larger quota"};
}

}  // namespace hbsign::state
