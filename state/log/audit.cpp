#include "state/log/audit.hpp"

#include <algorithm>
#include <array>

#include "core/sign/verification.hpp"
#include "formats/keys/public_key.hpp"
#include "state/protocol/key_change.hpp"
#include "state/protocol/remedies.hpp"
#include "state/secret/seal.hpp"
#include "state/secret/signing_key.hpp"
#include "state/store/reservation_record.hpp"
#include "state/store/schema.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t page_size = 200;

// What the log says of one index: the evidence of its reserve, bind and sign entries.
struct History {
  Bytes request;
  Bytes digest = {};
  Bytes signature_sha256 = {};
};

struct Histories {
  std::map<std::uint64_t, History> indices;

  // Returns false if the entry could not have followed those before it.
  bool apply(const LogEntry& entry) {
    if (entry.event == event::reserve) indices[entry.index] = {entry.evidence};
    if (entry.event != event::bind && entry.event != event::sign) return true;
    const auto found = indices.find(entry.index);
    if (found == indices.end()) return false;
    Bytes& slot =
        entry.event == event::bind ? found->second.digest : found->second.signature_sha256;
    return std::exchange(slot, entry.evidence).empty();
  }

  bool explains(const ReservationRecord& record) const {
    const auto found = indices.find(record.index);
    if (found == indices.end()) return false;
    const History& history = found->second;
    return history.request == record.request &&
           history.digest == (record.tuned ? record.digest : Bytes{}) &&
           history.signature_sha256 ==
               (record.is_signed() ? to_bytes(sha256(record.signature)) : Bytes{});
  }
};

void check_was_logged(KeyChange& view, const ReservationRecord& record) {
  std::vector<Bytes> logged;
  read_log_backwards(view.database(), view.key(), [&](const LogEntry& entry) {
    if (entry.index == record.index && entry.event == event::sign) logged.push_back(entry.evidence);
    return entry.index != record.index || entry.event != event::reserve;
  });
  if (logged != std::vector<Bytes>{to_bytes(sha256(record.signature))}) {
    throw damaged("the record of index " + std::to_string(record.index));
  }
}

// Where nothing vouches for the range, they may belong to one that was split off, and skipping past
// them would give up all below. The recovery then checks them against the operator's bounds.
void note_unknown(KeyChange& change, const std::set<std::uint64_t>& indices) {
  if (change.is_proven()) return change.skip_stray(*indices.rbegin());
  for (const std::uint64_t index : indices) {
    change.log(
        {.event = event::freeze, .index = index, .count = 1, .detail = "unknown to the log"});
  }
}

}  // namespace

std::uint64_t check_macs(const Session& session) {
  session.signing_key().check();  // A planted seed signs nothing, but would vouch for entries.
  std::vector<std::uint64_t> forged;
  std::uint64_t anonymous = 0;
  bool macs_began = false;  // Signatures of store format 1 have neither detail nor MAC.
  session.key().read_log([&](const LogEntry& entry) {
    const bool names_someone =
        entry.event == event::request || entry.event == event::approve ||
        entry.event == event::admit || entry.detail.starts_with('{') ||
        (entry.event == event::sign && (macs_began || !entry.detail.empty()));
    if (!names_someone) {
      anonymous += entry.event == event::sign ? 1U : 0U;
    } else if (has_valid_mac(entry, session.secrets().mac)) {
      macs_began = true;
    } else {
      forged.push_back(entry.sequence);
    }
  });
  if (forged.empty()) return anonymous;
  throw Error{Failure::unsafe,
              std::to_string(forged.size()) +
                  " of the log's entries were written without the key; the first is entry " +
                  std::to_string(forged.front()),
              "they count for nothing, but find out who can write to the store"};
}

LogSummary check_log(const Key& range) {
  const BorrowedConnection connection = range.pool().borrow();
  Database& database = connection->database();
  const Transaction snapshot{database, Access::snapshot};
  database.check_integrity();
  connection->identity();
  const KeyRecord key = reload_key(database, range.info());
  schema().splits.get(database, "", {});  // All, since the damage may be in the key's id.

  LogSummary summary;
  Replay replay{empty_log_head(key), key.first_index, key.end_index};
  Histories histories;
  state::read_log(database, key, [&](const LogEntry& entry) {
    if (summary.entries++ == 0) replay.end_index = entry.index + entry.count;
    replay.apply(entry);
    if (!replay.lawful || !histories.apply(entry))
      throw damaged("log entry " + std::to_string(entry.sequence));
  });
  if (replay.next_index != key.next_index || replay.end_index != key.end_index) {
    throw damaged("the key's range");
  }

  std::uint64_t rows = 0;
  for (std::uint64_t from = 0;;) {
    const auto page = reservations_from(database, key, from, page_size);
    if (page.empty()) break;
    for (const ReservationRecord& record : page) {
      if (record.index < from || !histories.explains(record)) {
        throw damaged("the record of index " + std::to_string(record.index));
      }
      from = record.index + 1;
      ++rows;
      summary.signatures += record.is_signed() ? 1U : 0U;
      summary.pending += record.is_signed() || record.is_void(key) ? 0U : 1U;
    }
  }
  if (rows != histories.indices.size()) throw damaged("the list of reservations");
  return summary;
}

std::string name_of(Finding finding) {
  return std::array{"logged", "foreign", "skipped", "unknown",
                    "reused"}[static_cast<std::size_t>(finding)];
}

Signatures verified_signatures(const Source& file, const PublicKey& key,
                               const formats::ContentFile& content) {
  Signatures verified;
  std::optional<Error> first_failure;
  for (const formats::Published& one : formats::read_published(file, key, content)) {
    std::uint64_t index = 0;
    try {
      const sign::Verdict verdict = sign::verify(one.key, one.signature, one.message);
      if (!verdict.valid) throw Error{Failure::invalid, verdict.reason, ""};
      index = static_cast<std::uint64_t>(verdict.facts.value().index);
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
      first_failure = first_failure.value_or(error);
      continue;
    }
    Bytes signature(one.key.scheme == Scheme::lms ? formats::hss_prefix_size : 0);
    append(signature, one.signature);
    verified.emplace_back(index, std::move(signature));
  }
  if (verified.empty()) throw Error{first_failure.value()};
  return verified;
}

Findings Audit::examine(const Signatures& signatures) {
  Findings findings;
  for (const auto& [index, signature] : signatures) {
    const Finding finding = findings.emplace_back(index, classify(index, signature)).second;
    if (finding == Finding::reused) reused_ = index;
    if (finding == Finding::unknown) unknown_.insert(index);
  }
  return findings;
}

// Signing is deterministic, so two valid signatures with one index differ only in what they sign.
Finding Audit::classify(std::uint64_t index, ByteView signature) {
  const Sha256Digest digest = sha256(signature);
  if (seen_.try_emplace(index, digest).first->second != digest) return Finding::reused;

  KeyChange view{key_.pool(), key_.info(), Intent::read};  // Others may be signing meanwhile.
  const KeyRecord& key = view.key();
  // A store that is out of date has not heard of the later splits, but its witness has.
  const std::optional<WitnessHead>& said = view.witness_head();
  const std::uint64_t end =
      std::max(key.next_index, std::min(key.end_index, said ? said->end_index : key.end_index));
  if (index < key.first_index || index >= end) return Finding::foreign;
  const std::optional<ReservationRecord> record = find_reservation(view.database(), key, index);
  if (record && record->is_signed()) {
    if (std::ranges::equal(record->signature, signature)) return Finding::logged;
    check_was_logged(view, *record);  // The mark is for good, so a row alone must not cause it.
    return Finding::reused;
  }
  const bool given_up = record ? record->is_void(key) : index < key.next_index;
  return given_up ? Finding::skipped : Finding::unknown;
}

void Audit::freeze(const Key& range, const std::string& cause) const {
  KeyChange change{range.pool(), range.info()};
  KeyRecord& key = change.key();
  if (key.state == KeyState::retired && !reused_) return;
  if (key.state != KeyState::retired) {
    if (!unknown_.empty() && key.id == key_.info().id) note_unknown(change, unknown_);
    key.state = KeyState::frozen;
  }
  if (reused_) key.reuse = Reuse::proven;
  change.log({.event = event::freeze, .detail = cause});
  change.commit();
}

void Audit::conclude() const {
  if (!reused_ && unknown_.empty()) return;
  const std::string cause =
      reused_ ? "index " + std::to_string(*reused_) + " was used twice"
              : "index " + std::to_string(*unknown_.rbegin()) + " is unknown to the log";
  const std::string key = "; key " + in_quotes(key_.info().name);
  try {
    freeze(key_, cause);
    if (reused_) {
      for (const Key& range : key_.other_ranges()) freeze(range, cause);
    }
  } catch (const Error& error) {
    throw Error{Failure::unsafe, cause + key + " could not be frozen: " + error.what(),
                "stop signing with it, and repeat this audit as the user that signs"};
  }
  throw Error{Failure::unsafe, cause + key + " is now frozen",
              reused_ ? remedy::reuse_proven : remedy::frozen_by_audit};
}

}  // namespace hbsign::state
