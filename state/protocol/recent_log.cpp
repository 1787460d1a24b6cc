#include "state/protocol/recent_log.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hbsign::state {
namespace {

constexpr std::chrono::microseconds one_us{1};
constexpr std::chrono::hours one_day{24};

// An entry may have been dated by a wrong clock, so only a run of old ones ends the walk. This is
// twice what the largest call can sign.
constexpr std::size_t old_entries_to_stop = 20000;

}  // namespace

bool RecentLog::is_within(std::chrono::microseconds span, std::uint64_t time_us) const {
  return std::max(time_us, now_us) - std::min(time_us, now_us) <
         static_cast<std::uint64_t>(span / one_us);
}

// Whatever its own date, a charge is no older than the one before it. And a clock that shows a time
// before the whole log is wrong, so then every charge counts.
bool RecentLog::is_of_last_day(const Charge& charge) const {
  return is_within(one_day, charge.time_us) || is_within(one_day, charge.previous_us) ||
         now_us < earliest_us_;
}

std::optional<ApprovalRequest> RecentLog::copy_of(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::find(requests, id, &ApprovalRequest::id);
  return found != requests.end() ? std::optional{*found} : std::nullopt;
}

std::unique_lock<std::mutex> RecentLog::catch_up(const Journal& journal) {
  std::unique_lock lock{mutex_};
  const std::uint64_t before_us = std::exchange(
      now_us,
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / one_us));
  // If the clock was set, what has been dropped may count again.
  if (now_us < before_us || !is_within(one_day, before_us)) head_.clear();
  const auto is_recent = [&](std::uint64_t time_us) {
    return is_within(max_approval_lifetime, time_us);
  };

  std::vector<LogEntry> fresh;
  Bytes head;
  bool continues = false;
  std::size_t old_entries = 0;
  journal.read_backwards([&](const LogEntry& entry) {
    if (head.empty()) head = entry.hash();
    continues = head == head_;
    if (continues) return false;
    // A forged entry may have any time and detail.
    if (journal.is_authentic(entry)) {
      old_entries = is_recent(entry.time_us) ? 0 : old_entries + 1;
      if (entry.event == event::admit || entry.event == event::request ||
          entry.event == event::approve || entry.event == event::reject)
        fresh.push_back(entry);
    }
    earliest_us_ = std::min(earliest_us_, entry.time_us);
    continues = entry.previous == head_;
    return !continues && old_entries < old_entries_to_stop;
  });

  head_.clear();  // Should this throw, the next call starts afresh.
  if (!continues) {
    charges.clear();
    requests.clear();
    last_charge_us_ = 0;
  }
  for (; !fresh.empty(); fresh.pop_back()) absorb(fresh.back());
  std::erase_if(charges,
                [&](const Charge& one) { return !is_recent(one.time_us) && !is_of_last_day(one); });
  std::erase_if(requests,
                [&](const ApprovalRequest& one) { return !is_recent(one.files.at(0).time_us); });
  head_ = std::move(head);
  return lock;
}

void RecentLog::absorb(const LogEntry& entry) {
  constexpr std::size_t id_digits = 32;
  const auto detail = nlohmann::ordered_json::parse(entry.detail);
  const Person person{detail.at("by").at("grant"),
                      detail.value("marks", std::vector<std::string>{})};
  if (entry.event == event::request) {
    // The hash covers the MAC, so nobody can choose an id or foresee one.
    if (detail.at("item") == 0) {
      requests.push_back(
          {to_hex(entry.hash()).substr(0, id_digits), person, detail.at("expires_us")});
    }
    if (!requests.empty()) requests.back().files.push_back(entry);
    return;
  }
  if (entry.event == event::admit) {
    charges.push_back({entry.time_us, std::exchange(last_charge_us_, entry.time_us), person.grant,
                       detail.at("indices"), entry.request_id, entry.evidence});
  }
  if (!detail.contains("approval_id")) return;
  const std::string id = detail.at("approval_id");
  const auto request =
      std::ranges::find(requests.rbegin(), requests.rend(), id, &ApprovalRequest::id);
  if (request == requests.rend()) return;
  if (entry.event == event::approve) request->approvals.push_back(person);
  if (entry.event == event::reject) request->rejected_by = person.grant;
  if (entry.event == event::admit) request->admitted = true;
}

}  // namespace hbsign::state
