#include "state/log/audit.hpp"

#include <algorithm>
#include <array>

#include "state/keys/upkeep.hpp"
#include "state/signing/reservation_record.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t page_size = 200;

// What the log says of one index: the evidence of its reserve, bind and sign entries.
struct History {
  Bytes request;
  Bytes digest = {};
  Bytes signature_sha256 = {};
};

struct Replay {
  std::uint64_t next_index = 0;
  std::uint64_t end_index = 0;
  std::map<std::uint64_t, History> indices;

  // Returns false if the entry could not have followed those before it.
  bool apply(const LogEntry& entry) {
    const std::string& kind = entry.event;
    if (kind == event::keygen || kind == event::imported) {
      next_index = entry.index;
      end_index = entry.index + entry.count;
      return entry.sequence == 1;
    }
    if (kind == event::reserve || kind == event::skip) {
      if (kind == event::reserve) indices[entry.index] = {entry.evidence};
      return std::exchange(next_index, entry.index + entry.count) == entry.index &&
             next_index <= end_index;
    }
    if (kind == event::bind || kind == event::sign) {
      const auto found = indices.find(entry.index);
      if (found == indices.end()) return false;
      Bytes& slot = kind == event::bind ? found->second.digest : found->second.signature_sha256;
      return std::exchange(slot, entry.evidence).empty();
    }
    if (kind == event::split) {
      return std::exchange(end_index, entry.index) == entry.index + entry.count &&
             next_index <= end_index;
    }
    if (kind == event::recover) {
      const std::uint64_t end = entry.index + entry.count;
      return std::exchange(end_index, end) >= end && entry.index == next_index;
    }
    return true;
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

}  // namespace

LogSummary audit_log(Store& store, const KeyRecord& known) {
  Database& database = store.database();
  const Transaction snapshot{database, Access::snapshot};
  database.check_integrity();
  store.identity();
  const KeyRecord key = reload_key(database, known);
  schema().splits.get(database, "", {});  // All, since the damage may be in the key's id.

  Replay replay;
  read_log(database, key, [&](const LogEntry& entry) {
    if (!replay.apply(entry)) throw damaged("log entry " + std::to_string(entry.sequence));
  });
  if (replay.next_index != key.next_index || replay.end_index != key.end_index) {
    throw damaged("the key's range");
  }

  LogSummary summary{key.sequence};
  std::uint64_t rows = 0;
  for (std::uint64_t from = 0;;) {
    const auto page = reservations_from(database, key, from, page_size);
    if (page.empty()) break;
    for (const ReservationRecord& record : page) {
      if (record.index < from || !replay.explains(record)) {
        throw damaged("the record of index " + std::to_string(record.index));
      }
      from = record.index + 1;
      ++rows;
      summary.signatures += record.is_signed() ? 1U : 0U;
      summary.pending += record.is_signed() || record.is_void(key) ? 0U : 1U;
    }
  }
  if (rows != replay.indices.size()) throw damaged("the list of reservations");
  return summary;
}

std::string name_of(Finding finding) {
  return std::array{"logged", "foreign", "skipped", "unknown",
                    "reused"}[static_cast<std::size_t>(finding)];
}

Finding SignatureAudit::add(std::uint64_t index, ByteView signature) {
  const Finding finding = classify(index, signature);
  if (finding == Finding::reused) reused_ = index;
  if (finding == Finding::unknown) highest_unknown_ = std::max(highest_unknown_.value_or(0), index);
  return finding;
}

// Signing is deterministic, so two valid signatures with one index differ only in what they sign.
Finding SignatureAudit::classify(std::uint64_t index, ByteView signature) {
  const Sha256Digest digest = sha256(signature);
  if (seen_.try_emplace(index, digest).first->second != digest) return Finding::reused;

  const Transaction snapshot{store_.database(), Access::snapshot};
  key_ = reload_key(store_.database(), key_);  // Others may be signing meanwhile.
  if (index < key_.first_index || index >= key_.end_index) return Finding::foreign;
  const std::optional<ReservationRecord> record = find_reservation(store_.database(), key_, index);
  if (record && record->is_signed()) {
    return std::ranges::equal(record->signature, signature) ? Finding::logged : Finding::reused;
  }
  const bool given_up = record ? record->is_void(key_) : index < key_.next_index;
  return given_up ? Finding::skipped : Finding::unknown;
}

std::optional<std::string> SignatureAudit::conclude() {
  if (!reused_ && !highest_unknown_) return std::nullopt;
  const std::string reason =
      reused_ ? "index " + std::to_string(*reused_) + " was used twice"
              : "index " + std::to_string(*highest_unknown_) + " is unknown to the log";
  freeze_key(store_, key_, reason, highest_unknown_ ? *highest_unknown_ + 1 : 0);
  return reason;
}

}  // namespace hbsign::state
