#include "state/log/authenticity.hpp"

#include <nlohmann/json.hpp>

#include "core/support/json.hpp"
#include "state/log/log.hpp"
#include "state/secret/seal.hpp"
#include "state/secret/signing_key.hpp"
#include "state/store/connection.hpp"

namespace hbsign::state {
namespace {

// The steps that lead up to a signature name nobody.
bool is_step(const LogEntry& entry) {
  return entry.event == event::reserve || entry.event == event::bind ||
         entry.event == event::resync;
}

bool is_of_service(const LogEntry& entry) {
  return entry.event == event::request || entry.event == event::approve ||
         entry.event == event::reject || entry.event == event::admit;
}

struct MacCheck {
  const MacKey& key;
  std::uint64_t anonymous_signatures = 0;
  std::vector<std::uint64_t> unproven = {};
  std::vector<std::uint64_t> forged = {};
  Bytes seal = {};  // The digest that the last authentic change gives.

  // Store format 1 has no MACs, and format 2 has none on changes.
  bool macs_began = false;
  bool changes_have_macs = false;
  std::optional<std::uint64_t> bare_skip = {};  // Only an audit's freeze may follow one.

  void add(const LogEntry& entry) {
    if (const auto skip = std::exchange(bare_skip, std::nullopt))
      (entry.event == event::freeze ? unproven : forged).push_back(*skip);
    if (!entry.detail.starts_with('{')) return add_anonymous(entry);

    const Json record = object_or_null(entry.detail);
    if (has_valid_mac(entry, key)) {
      macs_began = true;
      changes_have_macs |= record.contains("change");
      if (const auto digest = text_at(record, "seal")) seal = from_hex(*digest).value();
      return;
    }
    const bool claims_key = record.contains("mac") || record.contains("custodians");
    if (!claims_key && entry.event == event::skip) {
      bare_skip = entry.sequence;
    } else if (!claims_key && (entry.event == event::retire || entry.event == event::freeze)) {
      unproven.push_back(entry.sequence);
    } else {
      forged.push_back(entry.sequence);
    }
  }

  void add_anonymous(const LogEntry& entry) {
    const bool is_signature = entry.event == event::sign;
    const bool needs_mac = is_signature
                               ? macs_began || !entry.detail.empty()
                               : is_of_service(entry) || (changes_have_macs && !is_step(entry));
    if (needs_mac) forged.push_back(entry.sequence);
    if (is_signature) ++anonymous_signatures;
  }
};

void check_macs_of(const Key& range, const MacKey& mac_key, Unproven& unproven) {
  const BorrowedConnection connection = range.pool().borrow();
  const Transaction snapshot{connection->database(), Access::snapshot};
  const KeyRecord key = reload_key(connection->database(), range.info());
  MacCheck check{mac_key};
  read_log(connection->database(), key, [&](const LogEntry& entry) { check.add(entry); });
  if (check.bare_skip) check.forged.push_back(*check.bare_skip);
  if (!check.forged.empty()) {
    throw Error{Failure::unsafe,
                std::to_string(check.forged.size()) +
                    " of the log's entries were written without the key; the first is entry " +
                    std::to_string(check.forged.front()) + " of " + in_quotes(key.name),
                "they count for nothing, but find out who can write to the store"};
  }
  // This also exposes a log that was stripped of every MAC, to pass for an earlier release's. A
  // retired key may have caught up with its witness under an older seal.
  if (check.seal != digest_of_seal(key.sealed_seed) &&
      (check.seal.empty() || key.state != KeyState::retired)) {
    throw Error{
        Failure::unsafe,
        "the seal of key " + in_quotes(key.name) + " is not the one that its log last vouches for",
        "the log was rewritten, or an old seal put back; find out who can write to the store"};
  }
  unproven.signatures += check.anonymous_signatures;
  for (const std::uint64_t entry : check.unproven) unproven.entries.emplace_back(key.name, entry);
}

}  // namespace

Unproven check_macs(const Session& session) {
  session.signing_key().check();  // A planted seed signs nothing, but would vouch for entries.
  Unproven unproven;
  check_macs_of(session.key(), session.secrets().mac, unproven);
  for (const Key& range : session.key().other_ranges())
    check_macs_of(range, session.secrets().mac, unproven);
  return unproven;
}

}  // namespace hbsign::state
