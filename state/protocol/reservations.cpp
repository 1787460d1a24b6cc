#include "state/protocol/reservations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/sign/verification.hpp"
#include "core/support/numbers.hpp"
#include "state/protocol/issuance.hpp"
#include "state/protocol/purpose.hpp"
#include "state/store/schema.hpp"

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

std::optional<CounterPlace> place_of(const Request& request) {
  return request.tuning ? std::optional{request.tuning->place} : std::nullopt;
}

// A batch, or whoever is admitted by rule, must not take the indices that a successor needs.
void check_kept_back(const KeyRecord& key, const Order& order, std::uint64_t needed) {
  constexpr std::uint64_t kept_back = 8;
  const bool unattended = order.request().items.size() > 1 || order.context().admit;
  if (!unattended || needed == 0 || needed + kept_back <= key.remaining()) return;
  throw Error{Failure::exhausted,
              "key " + in_quotes(key.name) + " has " + counted(key.remaining(), "signature") +
                  " left, and keeps the last " + std::to_string(kept_back) +
                  " for the update that installs its successor; nothing was signed",
              "create a successor with \"hbsign keygen\"; only \"hbsign sign\" with one file, "
              "where the store is, can use these"};
}

void check_capacity(const KeyRecord& key, std::uint64_t needed) {
  if (needed <= key.remaining()) return;
  const std::string cause =
      key.remaining() == 0
          ? "has spent all " + std::to_string(key.end_index - key.first_index) + " signatures"
          : "has " + counted(key.remaining(), "signature") + " left, too few for " +
                std::to_string(needed) + " files";
  throw Error{Failure::exhausted,
              "key " + in_quotes(key.name) + " " + cause + "; nothing was signed",
              "create a successor with \"hbsign keygen\"; restoring a backup would reuse indices "
              "and allow forgeries"};
}

// The log cannot vouch for a draft, since whoever writes the store can add a reservation to it.
Bytes tagged_draft(const MacKey& mac_key, const ReservationRecord& record, Bytes draft) {
  append(draft, mac_key.tag("hbsign draft", {record.index, record.request, record.item, draft}));
  return draft;
}

}  // namespace

// Finds each item's index from an earlier try, if that is still good, and returns the rows of those
// that are not yet signed.
std::vector<ReservationRecord> Reservations::plan(Order& order, KeyChange& change,
                                                  const MacKey* mac_key) {
  const KeyRecord& key = change.key();
  const Request& request = order.request_;
  std::vector<ReservationRecord> open;
  order.indices_.assign(request.items.size(), std::nullopt);
  // check() has no key for MACs, so a draft that it found was never authenticated.
  const auto is_authentic = [&](const ReservationRecord& record) {
    return mac_key == nullptr || record.draft == tagged_draft(*mac_key, record, record.body());
  };
  for (std::size_t item = 0; item < request.items.size(); ++item) order.adopt(item, std::nullopt);
  for (const std::uint64_t index : indices_of(change.database(), key, request.id)) {
    std::optional<ReservationRecord> record = find_reservation(change.database(), key, index);
    if (!record || record->request_id != request.id) throw damaged("a reservation");
    if (record->request != order.fingerprint_) {
      change.require_unfrozen();
      throw Error{
          Failure::usage,
          "request id " + in_quotes(order.callers_id()) + " was used for other content or options",
          "repeat the first call exactly, or choose a new id"};
    }
    if (record->is_void(key)) continue;
    if (record->item >= request.items.size() ||
        std::exchange(order.indices_[record->item], index) ||
        (request.items[record->item].drafted_from && !is_authentic(*record))) {
      throw damaged("the record of index " + std::to_string(index));
    }
    order.adopt(record->item, record->body());
    if (!record->is_signed()) open.push_back(std::move(*record));
  }

  // A retired key still hands back what it signed before.
  const std::uint64_t needed = order.unreserved();
  if (needed > 0 || !open.empty()) change.require_active();
  change.require_unfrozen();
  check_purpose(change.database(), key, order, needed > 0 || !open.empty());
  check_capacity(key, needed);
  check_kept_back(key, order, needed);
  order.key_ = key;
  check_issuance(change.database(), key, order, is_authentic);
  return open;
}

void Reservations::check(Order& order) {
  KeyChange change{*order.pool_, order.key_, Intent::check};
  plan(order, change, nullptr);
  order.is_checked_ = true;
}

Reservations::Admitted Reservations::admit(KeyChange& change, const KeyInfo& unlocked) {
  if (!is_same_range(unlocked, order_.key_)) throw std::logic_error{"another key's order"};
  Admitted admitted{plan(order_, change, &mac_key_)};
  if (const auto& rule = order_.context_.admit) {
    const std::uint64_t needed = order_.unreserved();
    admitted.refusal = rule({Journal{change, mac_key_}, order_, needed,
                             needed + admitted.open.size(), order_.context_.evidence});
  }
  return admitted;
}

void Reservations::step(Intent intent, const std::function<void(KeyChange&)>& work) {
  changes_.make(intent, [&](KeyChange& change) {
    work(change);
    order_.key_ = change.key();
  });
}

std::vector<std::optional<sign::Reservation>> Reservations::reserve(const KeyInfo& unlocked) {
  order_.pool_->hooks().stop_if_cancelled();
  Admitted admitted;
  std::vector<ReservationRecord>& open = admitted.open;
  step(order_.is_checked_ ? Intent::next_step : Intent::change, [&](KeyChange& change) {
    admitted = admit(change, unlocked);
    if (admitted.refusal) return;
    std::vector<std::uint64_t> earlier;
    earlier.reserve(open.size());
    for (const ReservationRecord& record : open) earlier.push_back(record.index);
    history_.trace(change, earlier);
    for (const ReservationRecord& record : open) hold_to_log(record, record.item);
    for (std::size_t item = 0; item < order_.indices_.size(); ++item) {
      if (!order_.indices_[item]) open.push_back(take_index(change, item));
    }
  });
  if (admitted.refusal) throw Error{*admitted.refusal};

  std::vector<std::optional<sign::Reservation>> reservations(order_.indices_.size());
  for (const ReservationRecord& record : open) {
    order_.indices_[record.item] = record.index;
    reservations[record.item] = reservation_of(record);
  }
  return reservations;
}

ReservationRecord Reservations::take_index(KeyChange& change, std::size_t item) {
  const Request& request = order_.request_;
  const Item& wanted = request.items[item];
  const std::uint64_t index = change.key().next_index++;
  if (find_reservation(change.database(), change.key(), index))
    throw damaged("the key's next index");
  ReservationRecord record{index,
                           request.id,
                           order_.fingerprint_,
                           item,
                           wanted.name,
                           to_bytes(order_.sha256(item)),
                           place_of(request)};
  if (wanted.drafted_from) record.draft = tagged_draft(mac_key_, record, read_all(*wanted.content));
  save_reservation(change.database(), change.key(), record);
  history_.log(change, entry_for(event::reserve, record, purpose_of(order_, item), record.request));
  return record;
}

// The log ties the row to the index's past, and this ties it to the message that is about to be
// signed.
void Reservations::hold_to_log(const ReservationRecord& record, std::size_t item) const {
  history_.check(record);
  if (record.request != order_.fingerprint_ || record.sha256 != to_bytes(order_.sha256(item)) ||
      record.tuned != place_of(order_.request_)) {
    throw damaged("the record of index " + std::to_string(record.index));
  }
}

sign::Reservation Reservations::bind(std::size_t item, const sign::Binding& binding) {
  ReservationRecord record{};
  step(Intent::next_step, [&](KeyChange& change) {
    record = pending(change, item);
    if (!record.tuned) throw std::logic_error{"an untuned index cannot be bound"};
    if (record.binding()) return;
    record.counter = binding.counter;
    record.trials = binding.trials;
    record.digest = binding.digest;
    save_reservation(change.database(), change.key(), record);
    schema().searches.erase(change.database(), "WHERE key_id = $1 AND signature_index = $2",
                            {change.key().id, record.index});
    const auto counter = static_cast<std::uint64_t>(binding.counter);
    history_.log(change, entry_for(event::bind, record, "counter " + std::to_string(counter),
                                   record.digest));
  });
  return reservation_of(record);
}

Reservations::Unrecorded Reservations::with_evidence(Signed made) const {
  auto evidence = nlohmann::ordered_json::parse(order_.context_.evidence);
  evidence["output_sha256"] = to_hex(made.output_sha256());
  const formats::ImageFacts facts = made.envelope->facts;
  if (facts.image_version) evidence["image_version"] = *facts.image_version;
  if (facts.security_counter) evidence["security_counter"] = *facts.security_counter;
  if (facts.subject) evidence["subject"] = *facts.subject;
  if (facts.serial) evidence["serial"] = *facts.serial;
  return {std::move(made),
          evidence.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace)};
}

void Reservations::record(const std::vector<Unrecorded>& signatures) {
  step(Intent::next_step, [&](KeyChange& change) {
    for (const Unrecorded& one : signatures) {
      const sign::Signature& signature = one.made.signature;
      ReservationRecord record = pending(change, one.made.item);
      if ((record.tuned && record.digest != signature.digest) ||
          (record.is_signed() && record.signature != signature.bytes)) {
        throw Error{Failure::unsafe,
                    "index " + std::to_string(record.index) +
                        " belongs to another digest; this signature was discarded",
                    "run \"hbsign audit\", and sign again with a new request id"};
      }
      if (!record.is_signed()) save_signature(change, std::move(record), one);
    }
  });
}

void Reservations::save_signature(KeyChange& change, ReservationRecord record,
                                  const Unrecorded& one) {
  const sign::Signature& signature = one.made.signature;
  record.digest = signature.digest;
  record.chain_steps = signature.chain_steps;
  record.signature = signature.bytes;
  save_reservation(change.database(), change.key(), record);
  history_.log(change,
               entry_for(event::sign, record, one.evidence, to_bytes(sha256(signature.bytes))),
               &mac_key_);
  change.keep_signed(record);
}

Signed Reservations::recall(std::size_t item) const {
  const std::optional<Signed> earlier = order_.earlier(item);
  const auto message = [&](const Sink& sink) { earlier->write_message(sink); };
  if (!earlier || !sign::verify(order_.key_.public_key, earlier->signature.bytes, message).valid) {
    throw damaged("a recorded signature");
  }
  return *earlier;
}

ReservationRecord Reservations::pending(KeyChange& change, std::size_t item) {
  change.require_active();
  history_.catch_up(change);
  const std::uint64_t index = order_.indices_.at(item).value();
  if (history_.is_void(index)) {
    throw Error{Failure::retry,
                "key " + in_quotes(change.key().name) +
                    " was recovered meanwhile, which voided index " + std::to_string(index),
                "run the command again"};
  }
  std::optional<ReservationRecord> record =
      find_reservation(change.database(), change.key(), index);
  if (!record) throw damaged("a reservation");
  hold_to_log(*record, item);
  return std::move(*record);
}

sign::Reservation Reservations::reservation_of(const ReservationRecord& record) const {
  return sign::Reservation{
      {order_.key_.public_key, sign::SignatureIndex{record.index}, record.tuned, record.binding()}};
}

sign::Reservation Reservations::reservation_from(std::uint64_t index) const {
  return sign::Reservation{{order_.key_.public_key, sign::SignatureIndex{index}, {}, {}}};
}

}  // namespace hbsign::state
