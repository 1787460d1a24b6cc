// The steps that keep an index from being used twice, for every front end and every format:
// reserve, search, bind, sign and verify, record, release.
#include "state/protocol/session.hpp"

#include <nlohmann/json.hpp>

#include "core/support/json.hpp"
#include "state/protocol/intents.hpp"
#include "state/protocol/reservations.hpp"
#include "state/protocol/tuning.hpp"
#include "state/secret/hsm_key.hpp"
#include "state/secret/seal.hpp"
#include "state/secret/seed_key.hpp"

namespace hbsign::state {

Session::Session(const Key& key, const Credentials& credentials) : key_{key} {
  const KeyRecord record = reload_key(key.pool().borrow()->database(), key.info());
  check_terms(record);
  if (record.hsm != key.info().hsm) throw damaged("a key's record");
  sealed_ = record.sealed_seed;
  if (const std::optional<HsmSlot> slot = hsm_slot_of(sealed_)) {
    OpenedHsmKey opened =
        open_hsm_key(record, *slot, key.pool().hsm(), key.pool().hooks(), credentials);
    secrets_ = std::make_shared<KeySecrets>(std::move(opened.secrets));
    signing_key_ = std::move(opened.signing_key);
    return;
  }
  secrets_ = std::make_shared<KeySecrets>(unseal(record, credentials));
  signing_key_ = seed_key(key, secrets_->seed);
}

const Lock& Session::lock() const { return secrets_->lock; }

// Whoever writes the store can plant a seal that needs no passphrase, but not the key's seed in it.
Author Session::vouch_for(const Author& author) const {
  signing_key_->check();
  return author.holding(secrets_->mac, secrets_->opened_by);
}

void Session::sign(Order& order, const std::function<void(const Signed&)>& release) const {
  if (signing_key_->chooses_index())
    return Intents{order, *signing_key_, secrets_->mac}.sign(key_.info(), release);

  const Request& request = order.request();
  const Hooks& hooks = key_.pool().hooks();
  if (!secrets_->opened_by.empty()) {
    Json evidence = Json::parse(order.context_.evidence);
    evidence["custodians"] = secrets_->opened_by;
    order.context_.evidence = json_line(evidence);
  }
  Reservations store{order, secrets_->mac};

  std::vector<std::optional<sign::Reservation>> reservations = store.reserve(key_.info());
  for (std::size_t item = 0; item < reservations.size(); ++item) {
    const Message& message = order.envelope(item).message();
    std::optional<sign::Reservation>& reservation = reservations[item];
    if (!reservation) {
      hooks.log(Level::detail,
                "an earlier try of this request signed " + in_quotes(request.items[item].name));
      release(store.recall(item));
      continue;
    }
    const auto index = static_cast<std::uint64_t>(reservation->slot().index);
    hooks.log(Level::detail, "reserved index " + std::to_string(index));
    if (request.tuning && !reservation->slot().binding) {
      const sign::SearchJob job = signing_key_->search_job(index, message, request.tuning->trials,
                                                           order.context().resources);
      const Search search{key_.pool(), key_.info().id, index, job};
      reservation = store.bind(item, search.find_winner(*request.tuning, order.context()));
    }
    std::optional<sign::Binding> binding = reservation->slot().binding;
    release(store.record(
        {item, signing_key_->sign(std::move(*reservation), message, order.context().resources),
         std::move(binding), order.contents_[item].envelope}));
  }
}

std::vector<Signed> Session::sign(const Request& request) const {
  Order order = key_.prepare(request);
  std::vector<Signed> made;
  sign(order, [&](const Signed& one) { made.push_back(one); });
  return made;
}

ExportedJob Session::export_job(Order& order) const {
  const Request& request = order.request();
  if (!request.tuning || request.items.size() != 1) {
    throw Error{Failure::usage, "a job covers the search for one file", "tune one file at a time"};
  }
  Reservations{order, secrets_->mac}.reserve(key_.info());

  const std::uint64_t index = order.indices_.at(0).value();
  const sign::SearchJob job = signing_key_->search_job(
      index, order.envelope(0).message(), request.tuning->trials, order.context().resources);
  return {index, job_to_json(job)};
}

void Session::amend(const std::function<void(const Journal&)>& work) const {
  KeyChange change{key_.pool(), key_.info()};
  change.require_unfrozen();
  work(Journal{change, secrets_->mac});
  change.commit();
}

}  // namespace hbsign::state
