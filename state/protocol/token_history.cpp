#include "state/protocol/token_history.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace hbsign::state {

// Whoever writes the store can add entries. Those that lack a MAC may raise `used_below`, which
// freezes the key, but can neither lower it nor explain away an index that was spent elsewhere.
TokenHistory token_history(const Journal& journal, const KeyInfo& key) {
  std::uint64_t used_below = key.first_index;
  std::map<std::uint64_t, bool> may_have_spent;  // By the sequence of an intent.
  bool audit_follows = false;
  journal.read_backwards([&](const LogEntry& entry) {
    const auto detail = nlohmann::json::parse(entry.detail, nullptr, false);
    const bool of_token = detail.contains(token_member);
    const bool by_audit = entry.event == event::freeze && !of_token;
    const bool is_stray = by_audit || (entry.event == event::skip && audit_follows);
    audit_follows = by_audit;
    if (is_stray) used_below = std::max(used_below, entry.index + entry.count);
    if (!journal.is_authentic(entry)) return true;

    if (entry.event == event::fail) may_have_spent[detail.at("intent")] = detail.at("spent");
    if (entry.event == event::intent) may_have_spent.try_emplace(entry.sequence, true);
    if (entry.event != event::sign && (entry.event != event::skip || !of_token)) return true;
    used_below = std::max(used_below, entry.index + entry.count);
    return false;
  });
  const auto unanswered =
      std::ranges::count_if(may_have_spent, [](auto one) { return one.second; });
  return {used_below, static_cast<std::uint64_t>(unanswered)};
}

void check_token_can_skip(const KeyInfo& key, std::uint64_t from, std::uint64_t to) {
  constexpr std::uint64_t most = 100000;
  if (!key.hsm || to >= key.end_index || to <= from + most) return;
  throw Error{
      Failure::usage,
      "key " + in_quotes(key.name) + " is in an HSM, which would have to sign " +
          std::to_string(to - from) + " times to reach index " + std::to_string(to),
      "give --to " + std::to_string(from + most) + " or less, or use \"hbsign key retire\""};
}

}  // namespace hbsign::state
