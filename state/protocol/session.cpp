// The steps that keep an index from being used twice, for every front end and every format:
// reserve, search, bind, sign and verify, record, release.
#include "state/protocol/session.hpp"

#include "state/protocol/reservations.hpp"
#include "state/protocol/tuning.hpp"
#include "state/secret/seal.hpp"
#include "state/store/tree_cache.hpp"

namespace hbsign::state {

Session Key::unlock(const Passphrase& passphrase) const {
  const KeyRecord key = reload_key(pool_->borrow()->database(), info_);
  check_terms(key);
  return Session{std::make_shared<Session::Unlocked>(
      Session::Unlocked{*this, unseal(key, passphrase), key.sealed_seed})};
}

void Session::check_seed() const {
  TreeCache trees{*unlocked_->key.pool_, unlocked_->key.info().id};
  sign::Signer{unlocked_->secret, trees, {}}.check_seed();
}

void Session::sign(Order& order, const std::function<void(const Signed&)>& release) const {
  const auto& [key, secret, sealed_seed] = *unlocked_;
  const Request& request = order.request();
  const Hooks& hooks = key.pool_->hooks();
  Reservations store{order, secret};
  TreeCache trees{*key.pool_, key.info().id};
  sign::Signer signer{secret, trees, request.resources};

  std::vector<std::optional<sign::Reservation>> reservations = store.reserve(key.info());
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
      const sign::SearchJob job = signer.search_job(*reservation, message, request.tuning->trials);
      const Search search{*key.pool_, key.info().id, index, job};
      reservation = store.bind(item, search.find_winner(*request.tuning, request.resources));
    }
    std::optional<sign::Binding> binding = reservation->slot().binding;
    release(store.record({item, signer.sign(std::move(*reservation), message), std::move(binding),
                          order.contents_[item].envelope}));
  }
}

std::vector<Signed> Session::sign(const Request& request) const {
  Order order = unlocked_->key.prepare(request);
  std::vector<Signed> made;
  sign(order, [&](const Signed& one) { made.push_back(one); });
  return made;
}

ExportedJob Session::export_job(Order& order) const {
  const auto& [key, secret, sealed_seed] = *unlocked_;
  const Request& request = order.request();
  if (!request.tuning || request.items.size() != 1) {
    throw Error{Failure::usage, "a job covers the search for one file", "tune one file at a time"};
  }
  Reservations{order, secret}.reserve(key.info());

  TreeCache trees{*key.pool_, key.info().id};
  const std::uint64_t index = order.indices_.at(0).value();
  const sign::SearchJob job = sign::Signer{secret, trees, request.resources}.search_job(
      sign::SignatureIndex{index}, order.envelope(0).message(), request.tuning->trials);
  return {index, job_to_json(job)};
}

}  // namespace hbsign::state
