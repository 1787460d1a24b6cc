#include "state/signing/key_store.hpp"

#include <algorithm>
#include <map>

#include "core/support/secret.hpp"
#include "state/sql/encoding.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

constexpr const char* at_index = "WHERE key_id = $1 AND signature_index = $2";

Recorded recorded_of(const ReservationRecord& record) {
  return {{sign::SignatureIndex{record.index}, record.digest, record.signature, record.chain_steps},
          record.binding()};
}

LogEntry entry_for(const char* event, const ReservationRecord& record, std::string detail,
                   Bytes evidence) {
  return {event,
          record.index,
          1,
          record.file,
          record.sha256,
          record.request_id,
          std::move(detail),
          std::move(evidence)};
}

void check_purpose(const KeyRecord& key, const std::string& format) {
  if (key.formats.empty() || std::ranges::count(key.formats, format) > 0) return;
  throw Error{Failure::usage, "key " + in_quotes(key.name) + " may not sign the format " + format,
              "it was limited for life to " + join_formats(key.formats) + "; use another key"};
}

void check_capacity(const KeyRecord& key, std::uint64_t needed) {
  if (needed <= key.remaining()) return;
  const std::string cause =
      key.remaining() == 0
          ? "has spent all " + std::to_string(key.end_index - key.first_index) + " signatures"
          : "has " + std::to_string(key.remaining()) + " signatures left, too few for " +
                std::to_string(needed) + " files";
  throw Error{Failure::exhausted,
              "key " + in_quotes(key.name) + " " + cause + "; nothing was signed",
              "create a successor with \"hbsign keygen\"; restoring a backup would reuse indices "
              "and allow forgeries"};
}

// A checksum cannot show that a row is out of date, as when one table or page was restored. A
// reservation that had lost its binding could be bound again, to a second digest. So one that an
// earlier try left unsigned must agree with the log, whose head the witness has.
void check_against_log(Database& database, const KeyRecord& key,
                       const std::vector<std::optional<ReservationRecord>>& records) {
  std::map<std::uint64_t, ReservationRecord> open;
  for (const auto& record : records) {
    if (record && !record->is_signed()) open.emplace(record->index, *record);
  }
  if (open.empty()) return;

  // Undoes what each entry did, until the reservation itself is undone.
  read_log_backwards(database, key, [&](const LogEntry& entry) {
    const auto found = open.find(entry.index);
    if (found == open.end()) return true;
    ReservationRecord& record = found->second;
    if (entry.event == event::bind) {
      return std::exchange(record.digest, {}) == entry.evidence;
    }
    if (entry.event != event::reserve) return entry.event != event::sign;
    if (!record.digest.empty() || record.request != entry.evidence) return false;
    open.erase(found);
    return !open.empty();
  });
  if (!open.empty()) throw damaged("the record of index " + std::to_string(open.begin()->first));
}

}  // namespace

Bytes Request::fingerprint() const {
  Cells cells{format, tuned ? 1 + static_cast<std::uint64_t>(*tuned) : 0, encode(options)};
  for (const Item& item : items) cells.emplace_back(to_bytes(item.sha256));
  return hash_cells("hbsign request", cells);
}

std::string fresh_request_id() { return "auto-" + unique_name(); }

// For each item, the reservation that an earlier try left and that is still good.
std::vector<std::optional<ReservationRecord>> KeyStore::plan(KeyChange& change,
                                                             const Request& request) {
  const KeyRecord& key = change.key();
  const Bytes fingerprint = request.fingerprint();
  std::vector<std::optional<ReservationRecord>> earlier(request.items.size());
  for (ReservationRecord& record : reservations_of(store_.database(), key, request.id)) {
    if (record.request != fingerprint) {
      change.require_unfrozen();
      throw Error{Failure::usage,
                  "request id " + in_quotes(request.id) + " was used for other content or options",
                  "repeat the first call exactly, or choose a new id"};
    }
    if (!record.is_void(key)) earlier.at(record.item) = std::move(record);
  }

  // A retired key still hands back what it signed before.
  if (!std::ranges::all_of(earlier, [](const auto& one) { return one && one->is_signed(); })) {
    change.require_active();
  }
  change.require_unfrozen();
  check_purpose(key, request.format);
  check_capacity(key, static_cast<std::uint64_t>(
                          std::ranges::count_if(earlier, [](const auto& one) { return !one; })));
  return earlier;
}

std::vector<std::optional<ReservationRecord>> KeyStore::check(const Request& request) {
  KeyChange change = store_.change(key_);
  return plan(change, request);
}

std::vector<Claim> KeyStore::reserve(const Request& request) {
  KeyChange change = store_.change(key_);
  std::vector<std::optional<ReservationRecord>> records = plan(change, request);
  check_against_log(store_.database(), change.key(), records);
  const Bytes fingerprint = request.fingerprint();
  for (std::size_t item = 0; item < records.size(); ++item) {
    if (records[item]) continue;
    const std::uint64_t index = change.key().next_index++;
    if (find_reservation(store_.database(), key_, index)) throw damaged("the key's next index");
    const auto& [file, sha256] = request.items[item];
    records[item] = {index, request.id, fingerprint, item, file, to_bytes(sha256), request.tuned};
    save_reservation(store_.database(), key_, *records[item]);
    change.log(entry_for(event::reserve, *records[item], request.format, fingerprint));
  }
  commit(change);

  std::vector<Claim> claims;
  claims.reserve(records.size());
  for (const auto& record : records) {
    claims.push_back(record->is_signed() ? Claim{recorded_of(*record)}
                                         : Claim{reservation_of(*record)});
  }
  return claims;
}

sign::Reservation KeyStore::bind(sign::Reservation reservation, const sign::Binding& binding) {
  if (reservation.slot().key != key_.public_key) throw std::logic_error{"another key's index"};
  KeyChange change = store_.change(key_);
  ReservationRecord record = pending(change, reservation.slot().index);
  if (!record.tuned) throw std::logic_error{"an untuned index cannot be bound"};
  if (!record.binding()) {
    record.counter = binding.counter;
    record.trials = binding.trials;
    record.digest = binding.digest;
    save_reservation(store_.database(), key_, record);
    schema().searches.erase(store_.database(), at_index, {key_.id, record.index});
    const auto counter = static_cast<std::uint64_t>(binding.counter);
    change.log(entry_for(event::bind, record, "counter " + std::to_string(counter), record.digest));
  }
  commit(change);
  return reservation_of(record);
}

Recorded KeyStore::record(const sign::Signature& signature) {
  KeyChange change = store_.change(key_);
  ReservationRecord record = pending(change, signature.index);
  if ((record.tuned || record.is_signed()) && record.digest != signature.digest) {
    throw Error{Failure::unsafe,
                "index " + std::to_string(record.index) + " belongs to another digest; this " +
                    "signature was discarded",
                "run \"hbsign audit\", and sign again with a new request id"};
  }
  if (!record.is_signed()) {
    record.digest = signature.digest;
    record.chain_steps = signature.chain_steps;
    record.signature = signature.bytes;
    save_reservation(store_.database(), key_, record);
    change.log(entry_for(event::sign, record, "", to_bytes(sha256(signature.bytes))));
  }
  commit(change);
  return recorded_of(record);
}

ReservationRecord KeyStore::pending(KeyChange& change, sign::SignatureIndex index) {
  change.require_active();
  std::optional<ReservationRecord> record =
      find_reservation(store_.database(), key_, static_cast<std::uint64_t>(index));
  if (!record) throw damaged("a reservation");
  if (record->is_void(change.key())) {
    throw Error{Failure::retry,
                "key " + in_quotes(key_.name) + " was recovered meanwhile, which voided index " +
                    std::to_string(record->index),
                "run the command again"};
  }
  return std::move(*record);
}

void KeyStore::commit(KeyChange& change) {
  change.commit();
  key_ = change.key();
}

sign::Reservation KeyStore::reservation_of(const ReservationRecord& record) const {
  return sign::Reservation{
      {key_.public_key, sign::SignatureIndex{record.index}, record.tuned, record.binding()}};
}

std::optional<Checkpoint> KeyStore::load_checkpoint(sign::SignatureIndex index,
                                                    const sign::SearchJob& job) {
  for (const Row& row : schema().searches.get_intact(
           store_.database(), at_index, {key_.id, static_cast<std::uint64_t>(index)})) {
    if (row.bytes("job") != job.serialize()) continue;
    return Checkpoint{{row.number("next_counter"), Counter{row.number("best_counter")},
                       static_cast<std::uint32_t>(row.number("chain_steps"))},
                      row.number("elapsed_ms")};
  }
  return std::nullopt;
}

void KeyStore::save_checkpoint(sign::SignatureIndex index, const sign::SearchJob& job,
                               const Checkpoint& checkpoint) {
  Transaction transaction{store_.database(), Access::write};
  store_.database().lock_row(schema().keys.name, key_.id);
  const std::optional<Checkpoint> other = load_checkpoint(index, job);
  if (other && other->progress.next >= checkpoint.progress.next) return;
  const auto& [next, best, chain_steps] = checkpoint.progress;
  schema().searches.put(store_.database(), {key_.id, static_cast<std::uint64_t>(index),
                                            job.serialize(), next, static_cast<std::uint64_t>(best),
                                            std::uint64_t{chain_steps}, checkpoint.elapsed_ms});
  transaction.commit();
}

}  // namespace hbsign::state
