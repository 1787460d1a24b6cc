#include "state/signing/key_store.hpp"

#include <algorithm>
#include <map>

#include "core/sign/verification.hpp"
#include "state/keys/seal.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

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

// The log cannot vouch for a draft, since whoever writes the store can add a reservation to it.
Bytes tagged_draft(const sign::PrivateKey& secret, const ReservationRecord& record, Bytes draft) {
  append(draft, tag(secret, "hbsign draft", {record.index, record.request, record.item, draft}));
  return draft;
}

Bytes draft_of(const ReservationRecord& record) {
  const std::size_t size = record.draft.size();
  return to_bytes(ByteView{record.draft}.first(size - std::min(size, sizeof(Sha256Digest))));
}

}  // namespace

// For each item, the reservation that an earlier try left and that is still good.
std::vector<std::optional<ReservationRecord>> KeyStore::plan(KeyChange& change) {
  const KeyRecord& key = change.key();
  const Request& request = order_.request_;
  std::vector<std::optional<ReservationRecord>> earlier(request.items.size());
  order_.indices_.assign(earlier.size(), std::nullopt);
  for (ReservationRecord& record : reservations_of(change.database(), key, request.id)) {
    if (record.request != order_.fingerprint_) {
      change.require_unfrozen();
      throw Error{Failure::usage,
                  "request id " + in_quotes(request.id) + " was used for other content or options",
                  "repeat the first call exactly, or choose a new id"};
    }
    if (record.is_void(key)) continue;
    order_.indices_.at(record.item) = record.index;
    order_.adopt(record.item, draft_of(record));
    earlier.at(record.item) = std::move(record);
  }

  // A retired key still hands back what it signed before.
  if (!std::ranges::all_of(earlier, [](const auto& one) { return one && one->is_signed(); })) {
    change.require_active();
  }
  change.require_unfrozen();
  check_purpose(key, std::string{name_of(request.format)});
  check_capacity(key, static_cast<std::uint64_t>(
                          std::ranges::count(order_.indices_, std::optional<std::uint64_t>{})));
  return earlier;
}

void KeyStore::check() {
  KeyChange change{*order_.pool_, order_.key_};
  plan(change);
}

std::vector<std::optional<sign::Reservation>> KeyStore::reserve(const sign::PrivateKey& secret) {
  if (secret.public_key != order_.key_.public_key) throw std::logic_error{"another key's order"};
  order_.pool_->hooks().stop_if_cancelled();
  const Request& request = order_.request_;
  KeyChange change{*order_.pool_, order_.key_};
  std::vector<std::optional<ReservationRecord>> records = plan(change);
  check_against_log(change.database(), change.key(), records);
  for (std::size_t item = 0; item < records.size(); ++item) {
    const Item& wanted = request.items[item];
    if (const auto& record = records[item]) {
      if (wanted.drafted_from &&
          record->draft != tagged_draft(secret, *record, draft_of(*record))) {
        throw damaged("the record of index " + std::to_string(record->index));
      }
      continue;
    }
    const std::uint64_t index = change.key().next_index++;
    if (find_reservation(change.database(), change.key(), index))
      throw damaged("the key's next index");
    ReservationRecord& record = records[item].emplace(ReservationRecord{
        index, request.id, order_.fingerprint_, item, wanted.name, to_bytes(order_.sha256(item)),
        request.tuning ? std::optional{request.tuning->place} : std::nullopt});
    if (wanted.drafted_from) record.draft = tagged_draft(secret, record, read_all(*wanted.content));
    save_reservation(change.database(), change.key(), record);
    change.log(
        entry_for(event::reserve, record, std::string{name_of(request.format)}, record.request));
  }
  commit(change);

  std::vector<std::optional<sign::Reservation>> reservations;
  for (const auto& record : records) {
    order_.indices_.at(record->item) = record->index;
    reservations.push_back(record->is_signed() ? std::nullopt
                                               : std::optional{reservation_of(*record)});
  }
  return reservations;
}

sign::Reservation KeyStore::bind(std::size_t item, const sign::Binding& binding) {
  KeyChange change{*order_.pool_, order_.key_};
  ReservationRecord record = pending(change, item);
  if (!record.tuned) throw std::logic_error{"an untuned index cannot be bound"};
  if (!record.binding()) {
    record.counter = binding.counter;
    record.trials = binding.trials;
    record.digest = binding.digest;
    save_reservation(change.database(), change.key(), record);
    schema().searches.erase(change.database(), "WHERE key_id = $1 AND signature_index = $2",
                            {change.key().id, record.index});
    const auto counter = static_cast<std::uint64_t>(binding.counter);
    change.log(entry_for(event::bind, record, "counter " + std::to_string(counter), record.digest));
  }
  commit(change);
  return reservation_of(record);
}

Signed KeyStore::record(std::size_t item, const sign::Signature& signature) {
  KeyChange change{*order_.pool_, order_.key_};
  ReservationRecord record = pending(change, item);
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
    save_reservation(change.database(), change.key(), record);
    change.log(entry_for(event::sign, record, "", to_bytes(sha256(signature.bytes))));
  }
  commit(change);
  return {item, signature, record.binding(), order_.contents_[item].envelope};
}

Signed KeyStore::recall(std::size_t item) const {
  const std::optional<Signed> earlier = order_.earlier(item);
  const auto message = [&](const Sink& sink) { earlier->write_message(sink); };
  if (!earlier || !sign::verify(order_.key_.public_key, earlier->signature.bytes, message).valid) {
    throw damaged("a recorded signature");
  }
  return *earlier;
}

ReservationRecord KeyStore::pending(KeyChange& change, std::size_t item) const {
  change.require_active();
  std::optional<ReservationRecord> record =
      find_reservation(change.database(), change.key(), order_.indices_.at(item).value());
  if (!record) throw damaged("a reservation");
  if (record->is_void(change.key())) {
    throw Error{Failure::retry,
                "key " + in_quotes(change.key().name) +
                    " was recovered meanwhile, which voided index " + std::to_string(record->index),
                "run the command again"};
  }
  return std::move(*record);
}

void KeyStore::commit(KeyChange& change) {
  change.commit();
  order_.key_ = change.key();
}

sign::Reservation KeyStore::reservation_of(const ReservationRecord& record) const {
  return sign::Reservation{
      {order_.key_.public_key, sign::SignatureIndex{record.index}, record.tuned, record.binding()}};
}

}  // namespace hbsign::state
