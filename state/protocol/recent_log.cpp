#include "state/protocol/recent_log.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hbsign::state {

std::unique_lock<std::mutex> RecentLog::catch_up(const Journal& journal) {
  constexpr std::chrono::microseconds one_us{1};
  std::unique_lock lock{mutex_};
  now_us = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / one_us);
  const auto is_old = [&](std::uint64_t time_us) {
    return time_us < now_us && now_us - time_us > max_approval_lifetime / one_us;
  };

  std::vector<LogEntry> fresh;
  Bytes head;
  bool continues = false;
  journal.read_backwards([&](const LogEntry& entry) {
    if (head.empty()) head = entry.hash();
    continues = head == head_;
    if (continues) return false;
    // A forged entry may have any time, so only an authentic one can end the walk.
    if (is_old(entry.time_us) && journal.is_authentic(entry)) return false;
    const bool matters = entry.event == event::admit || entry.event == event::request ||
                         entry.event == event::approve;
    if (matters && journal.is_authentic(entry)) fresh.push_back(entry);
    continues = entry.previous == head_;
    return !continues;
  });

  head_.clear();  // Should this throw, the next call starts afresh.
  if (!continues) {
    charges.clear();
    requests.clear();
  }
  for (; !fresh.empty(); fresh.pop_back()) absorb(fresh.back());
  while (!charges.empty() && is_old(charges.front().time_us)) charges.pop_front();
  while (!requests.empty() && is_old(requests.front().files.at(0).time_us)) requests.pop_front();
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
    charges.push_back(
        {entry.time_us, person.grant, detail.at("indices"), entry.request_id, entry.evidence});
  }
  const auto request =
      std::ranges::find(requests, detail.value("approval_id", ""), &ApprovalRequest::id);
  if (request == requests.end()) return;
  if (entry.event == event::approve) request->approvals.push_back(person);
  if (entry.event == event::admit) request->admitted = true;
}

}  // namespace hbsign::state
