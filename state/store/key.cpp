#include "state/store/key.hpp"

#include "state/protocol/reservations.hpp"
#include "state/protocol/session.hpp"
#include "state/witness/head.hpp"

namespace hbsign::state {

KeyStatus Key::status() const {
  KeyChange view{*pool_, info_, Intent::read};
  const std::optional<WitnessHead>& said = view.witness_head();
  KeyStatus status{view.key(), view.frozen(), {}, said && !said->placement.empty()};
  if (witness_vouches(view.standing())) status.witness_head = said;
  if (view.standing() == Standing::unwitnessed) status.witness_head = head_of(view.key());
  Witness* const witness = view.connection().witness();
  status.has_remote_witness = view.key().witnessed && witness != nullptr &&
                              witness->facts().kind != WitnessFacts::directory;
  return status;
}

std::vector<Key> Key::other_ranges() const {
  std::vector<Key> others;
  for (const KeyRecord& key : other_ranges_of(pool_->borrow()->database(), info_))
    others.emplace_back(pool_, key);
  return others;
}

void Key::read_log(const std::function<void(const LogEntry&)>& visit) const {
  const BorrowedConnection connection = pool_->borrow();
  state::read_log(connection->database(), reload_key(connection->database(), info_), visit);
}

Order Key::prepare(Request request, Context context) const {
  Order order{pool_, info_, std::move(request), std::move(context)};
  Reservations::check(order);

  const std::optional<Tuning>& tuning = order.request().tuning;
  if (tuning && (tuning->accept_best || !tuning->results.empty()) && !order.is_reserved()) {
    throw Error{Failure::usage,
                "request id " + in_quotes(order.callers_id()) + " has no search to finish",
                "use the id of the call that began it, or export the job again"};
  }
  return order;
}

Order Key::prepare_to_sign(Request request, Context context) const {
  if (request.tuning || info_.hsm) return prepare(std::move(request), std::move(context));
  return {pool_, info_, std::move(request), std::move(context)};
}

Session Key::unlock(const Credentials& credentials) const { return Session{*this, credentials}; }

}  // namespace hbsign::state
