// The steps that keep an index from being used twice, for every front end and every format:
// reserve, search, bind, sign and verify, record, release.
#include "state/protocol/session.hpp"

#include <future>
#include <nlohmann/json.hpp>

#include "core/sign/batches.hpp"
#include "core/support/json.hpp"
#include "state/protocol/intents.hpp"
#include "state/protocol/reservations.hpp"
#include "state/protocol/tuning.hpp"
#include "state/secret/hsm_key.hpp"
#include "state/secret/seal.hpp"
#include "state/secret/seed_key.hpp"

namespace hbsign::state {
namespace {

// Signatures wait to be recorded in one commit, and are then released in their order. With
// `overlaps`, a full group is recorded on another thread while the next is signed. That takes a
// second connection, and nobody else may use `store` before record_and_release().
class Groups {
 public:
  Groups(Reservations& store, const std::function<void(const Signed&)>& release, bool overlaps)
      : store_{store}, release_{release}, overlaps_{overlaps} {}

  void add(Signed made) {
    constexpr std::size_t most_signatures = 128;
    waiting_.push_back(store_.with_evidence(std::move(made)));
    const bool is_full = waiting_.size() == most_signatures;
    if (is_full && overlaps_) {
      start_recording(std::launch::async | std::launch::deferred);
    } else if (is_full || longest_wait_.due()) {
      record_and_release();
    }
  }

  void record_and_release() {
    start_recording(std::launch::deferred);
    release_when_recorded();
  }

 private:
  static constexpr std::chrono::milliseconds a_moment{200};

  void start_recording(std::launch how) {
    std::vector<Reservations::Unrecorded> group = std::exchange(waiting_, {});
    release_when_recorded();
    if (group.empty()) return;
    recording_ = std::move(group);
    recorded_ = std::async(how, [this] { store_.record(recording_); });
    longest_wait_ = sign::Throttle{a_moment};
  }

  void release_when_recorded() {
    if (!recorded_.valid()) return;
    recorded_.get();
    for (Reservations::Unrecorded& one : recording_) {
      one.made.more_follow = &one != &recording_.back();
      release_(one.made);
    }
  }

  Reservations& store_;
  const std::function<void(const Signed&)>& release_;
  bool overlaps_;
  std::vector<Reservations::Unrecorded> waiting_, recording_;
  sign::Throttle longest_wait_{a_moment};
  std::future<void> recorded_;  // Last, so that it is waited for before its group goes.
};

}  // namespace

Session::Session(const Key& key, const Credentials& credentials)
    : key_{key}, changes_{std::make_shared<SharedChanges>(key.pool(), key.info())} {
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
    return Intents{order, *signing_key_, secrets_->mac, *changes_}.sign(key_.info(), release);

  const Request& request = order.request();
  const Hooks& hooks = key_.pool().hooks();
  if (!secrets_->opened_by.empty()) {
    Json evidence = Json::parse(order.context_.evidence);
    evidence["custodians"] = secrets_->opened_by;
    order.context_.evidence = json_line(evidence);
  }
  Reservations store{order, secrets_->mac, *changes_};
  const Context& context = order.context();

  std::vector<std::optional<sign::Reservation>> reservations = store.reserve(key_.info());
  const std::uint64_t end_index = order.key().end_index;
  Groups groups{store, release, key_.pool().is_local()};
  const auto sign_item = [&](std::size_t item, std::optional<sign::Reservation> reservation) {
    if (!reservation) {
      hooks.log(Level::detail,
                "an earlier try of this request signed " + in_quotes(request.items[item].name));
      groups.record_and_release();
      return release(store.recall(item));
    }
    const Message& message = order.envelope(item).message;
    const auto index = static_cast<std::uint64_t>(reservation->slot().index);
    hooks.log(Level::detail, "reserved index " + std::to_string(index));
    if (request.tuning && !reservation->slot().binding) {
      groups.record_and_release();  // A search may take hours.
      const sign::SearchJob job =
          signing_key_->search_job(index, message, request.tuning->trials, context.resources);
      const Search search{key_.pool(), key_.info().id, index, job};
      reservation = store.bind(item, search.find_winner(*request.tuning, context));
    }
    std::optional<sign::Binding> binding = reservation->slot().binding;
    groups.add({item, signing_key_->sign(std::move(*reservation), message, context.resources),
                std::move(binding), order.contents_[item].envelope});
    if (context.works_ahead) signing_key_->work_ahead(index, end_index, context.resources);
  };
  try {
    for (std::size_t item = 0; item < reservations.size(); ++item)
      sign_item(item, std::move(reservations[item]));
  } catch (const Error& error) {
    // One item's failure does not spoil those before it, unless it puts the signer in doubt.
    if (error.failure() != Failure::unsafe) groups.record_and_release();
    throw;
  }
  groups.record_and_release();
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
  Reservations{order, secrets_->mac, *changes_}.reserve(key_.info());

  const std::uint64_t index = order.indices_.at(0).value();
  const sign::SearchJob job = signing_key_->search_job(
      index, order.envelope(0).message, request.tuning->trials, order.context().resources);
  return {index, job_to_json(job)};
}

void Session::amend(const std::function<void(const Journal&)>& work) const {
  changes_->make(Intent::change, [&](KeyChange& change) {
    change.require_unfrozen();
    work(Journal{change, secrets_->mac});
  });
}

}  // namespace hbsign::state
