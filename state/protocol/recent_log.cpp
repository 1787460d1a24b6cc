#include "state/protocol/recent_log.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::chrono::microseconds one_us{1};
constexpr std::uint64_t lifetime_us = max_approval_lifetime / one_us;

// An entry may have been dated by a wrong clock, so only a run of old ones ends the walk. This is
// twice what the largest call can sign.
constexpr std::size_t old_entries_to_stop = 20000;

Bytes call_of(const std::string& request_id, const Bytes& fingerprint,
              const std::string& grant = {}) {
  return hash_cells("hbsign call", {request_id, fingerprint, grant});
}

bool concerns_gate(const LogEntry& entry) {
  return entry.event == event::admit || entry.event == event::request ||
         entry.event == event::approve || entry.event == event::reject;
}

}  // namespace

bool RecentLog::is_within(std::chrono::microseconds span, std::uint64_t time_us) const {
  return std::max(time_us, now_us) - std::min(time_us, now_us) <
         static_cast<std::uint64_t>(span / one_us);
}

// A clock that shows a time before the whole log is wrong, so then every charge counts.
std::uint64_t RecentLog::used_in_last_day(const std::string& grant) {
  Usage& usage = usage_[grant];
  return now_us < earliest_us_ ? usage.total() : usage.at(now_us);
}

bool RecentLog::was_charged(const std::string& grant, const Order& order) const {
  return charged_.contains(call_of(order.request().id, order.fingerprint(), grant));
}

bool RecentLog::is_open(const ApprovalRequest& request) const {
  return is_within(max_approval_lifetime, request.files.at(0).time_us) &&
         (request.admitted || now_us < request.expires_us);
}

const ApprovalRequest* RecentLog::open_request(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() && is_open(*found->second) ? found->second : nullptr;
}

const ApprovalRequest* RecentLog::open_request(const Order& order) const {
  auto [one, end] = by_call_.equal_range(call_of(order.request().id, order.fingerprint()));
  while (one != end && !is_open(*one->second)) ++one;
  return one != end ? one->second : nullptr;
}

std::optional<ApprovalRequest> RecentLog::copy_of(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? std::optional{*found->second} : std::nullopt;
}

std::unique_lock<std::mutex> RecentLog::catch_up(const Journal& journal) {
  std::unique_lock lock{mutex_};
  const std::uint64_t before_us = std::exchange(
      now_us,
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / one_us));
  // If the clock was set, what has been dropped may count again.
  if (now_us < before_us || !is_within(std::chrono::hours{24}, before_us)) head_.clear();

  std::vector<LogEntry> fresh;
  Bytes head;
  bool continues = false;
  std::size_t old_entries = 0;
  journal.read_backwards([&](const LogEntry& entry) {
    if (head.empty()) head = entry.hash();
    continues = head == head_;
    if (continues) return false;
    // A forged entry may have any time and detail.
    const bool is_recent = is_within(max_approval_lifetime, entry.time_us);
    if ((concerns_gate(entry) || !is_recent || old_entries > 0) && journal.is_authentic(entry)) {
      old_entries = is_recent ? 0 : old_entries + 1;
      if (concerns_gate(entry)) fresh.push_back(entry);
    }
    earliest_us_ = std::min(earliest_us_, entry.time_us);
    continues = entry.previous == head_;
    return !continues && old_entries < old_entries_to_stop;
  });

  head_.clear();  // Should this throw, the next call starts afresh.
  if (!continues) {
    usage_.clear();
    charged_.clear();
    by_id_.clear();
    by_call_.clear();
    requests.clear();
    last_charge_us_ = last_forgotten_us_ = 0;
  }
  for (; !fresh.empty(); fresh.pop_back()) absorb(fresh.back());
  if (!is_within(std::chrono::hours{1}, last_forgotten_us_)) forget_old();
  head_ = std::move(head);
  return lock;
}

void RecentLog::forget_old() {
  const auto is_old = [&](const ApprovalRequest& one) {
    return one.files.at(0).time_us + lifetime_us <= now_us;
  };
  const auto names_old = [&](const auto& entry) { return is_old(*entry.second); };
  std::erase_if(by_id_, names_old);
  std::erase_if(by_call_, names_old);
  requests.remove_if(is_old);
  std::erase_if(charged_, [&](const auto& entry) { return entry.second <= now_us; });
  for (auto& [grant, usage] : usage_) usage.at(now_us);
  last_forgotten_us_ = now_us;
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
      by_id_[requests.back().id] = &requests.back();
      by_call_.emplace(call_of(entry.request_id, entry.evidence), &requests.back());
    }
    if (!requests.empty()) requests.back().files.push_back(entry);
    return;
  }
  if (entry.event == event::admit) {
    const std::uint64_t previous_us = std::exchange(last_charge_us_, entry.time_us);
    usage_[person.grant].add(detail.at("indices"), entry.time_us, previous_us);
    charged_[call_of(entry.request_id, entry.evidence, person.grant)] =
        std::max(entry.time_us + lifetime_us, previous_us + day_us);
  }
  const auto found = by_id_.find(detail.value("approval_id", ""));
  if (found == by_id_.end()) return;
  ApprovalRequest& request = *found->second;
  if (entry.event == event::approve) request.approvals.push_back(person);
  if (entry.event == event::reject) request.rejected_by = person.grant;
  if (entry.event == event::admit) request.admitted = true;
}

}  // namespace hbsign::state
