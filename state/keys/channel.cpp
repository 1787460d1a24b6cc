#include "state/keys/channel.hpp"

#include "core/support/secret.hpp"
#include "core/support/url.hpp"
#include "state/keys/key_record.hpp"
#include "state/sql/schema.hpp"
#include "state/sql/wait.hpp"

namespace hbsign::state {
namespace {

// A mistyped URL must not become a file, nor have its password quoted as a path.
void check_location(const std::string& location, const std::string& role) {
  if (location.empty() || (resembles_url(location) && !is_postgres_url(location))) {
    throw Error{Failure::usage, "the " + role + " is neither a path nor a PostgreSQL URL",
                "give a path, or postgresql://USER@HOST/DATABASE"};
  }
}

}  // namespace

Channel::Channel(const Location& location, const Hooks& hooks, IfMissing if_missing)
    : location_{location}, hooks_{hooks} {
  check_location(location_.store, "store");
  if (location_.witness) check_location(*location_.witness, "witness");
  const bool postgres = is_postgres_url(location_.store);
  if (!postgres && location_.witness == no_witness) {
    throw Error{Failure::usage, "an SQLite store cannot do without a witness",
                Reason::witness_needed};
  }

  database_ = postgres ? open_postgres(location_.store, "store", hooks_)
                       : open_sqlite(location_.store, if_missing, hooks_);
  if (database_ && has_schema(*database_)) return;
  if (if_missing == IfMissing::fail) {
    throw Error{Failure::usage,
                "there is no store at " + in_quotes(without_credentials(location_.store)),
                Reason::wrong_store}
        .with_hint("\"hbsign keygen\" or \"hbsign init\" creates one");
  }
  create();
}

// The witness hears of the store first: one that is unknown to its witness can import nothing.
void Channel::create() {
  Witness* const chosen = chosen_witness();
  Transaction transaction{*database_, Access::create};
  if (has_schema(*database_)) return;  // Another process was quicker.

  create_schema(*database_);
  const StoreIdentity identity{to_hex(random_bytes(store_id_size)), chosen != nullptr,
                               database_->next_placement(schema().store.name)};
  if (chosen != nullptr) {
    chosen->lock(identity.witness_name(), IfMissing::create)->write("hbsign-store 1");
  }
  schema().store.put(*database_, {std::uint64_t{1}, identity.id, std::uint64_t{identity.witnessed},
                                  identity.placement});
  transaction.commit();
}

StoreIdentity Channel::identity() {
  std::vector<Row> rows = schema().store.get(*database_, "", {});
  if (rows.size() != 1 || rows[0].number("id") != 1) throw damaged(schema().store.what);
  return {rows[0].text("store_id"), rows[0].number("witnessed") != 0, rows[0].text("placement")};
}

Witness* Channel::witness() {
  if (!witness_ && location_.witness && location_.witness != no_witness) {
    witness_ = is_postgres_url(*location_.witness)
                   ? open_postgres_witness(*location_.witness, hooks_)
                   : open_directory_witness(*location_.witness, hooks_);
  }
  return witness_.get();
}

Witness* Channel::chosen_witness() {
  if (!location_.witness) {
    throw Error{Failure::usage, "a PostgreSQL store needs a choice of witness",
                Reason::witness_unchosen};
  }
  return witness();
}

bool Channel::may_import() {
  const StoreIdentity self = identity();
  if (!self.witnessed) return self.placement == database_->placement(schema().store.name, 1);
  return witness() != nullptr && witness()->lock(self.witness_name(), IfMissing::fail)->read();
}

Pool::Pool(Location location, Hooks hooks, IfMissing if_missing)
    : location_{std::move(location)}, hooks_{std::move(hooks)} {
  idle_.push_back(std::make_unique<Channel>(location_, hooks_, if_missing));
}

Loan Pool::borrow() {
  constexpr unsigned most_channels = 8;  // Changes of one key take turns anyway.
  const Wait wait{hooks_};
  std::unique_lock lock{mutex_};
  while (!returned_.wait_for(lock, std::chrono::milliseconds{50},
                             [&] { return lent_ < most_channels; })) {
    if (!wait.pause({}))
      wait.give_up({Failure::retry, "every connection to the store stayed busy", "try again"});
  }
  if (idle_.empty()) idle_.push_back(std::make_unique<Channel>(location_, hooks_, IfMissing::fail));
  ++lent_;
  Channel* const lent = idle_.back().release();
  idle_.pop_back();
  return {lent, [this](Channel* channel) {
            const std::scoped_lock again{mutex_};
            idle_.emplace_back(channel);
            --lent_;
            returned_.notify_one();
          }};
}

Store Store::open(Location location, Hooks hooks) {
  return Store{std::make_shared<Pool>(std::move(location), std::move(hooks), IfMissing::fail)};
}

Store Store::open_or_create(Location location, Hooks hooks) {
  return Store{std::make_shared<Pool>(std::move(location), std::move(hooks), IfMissing::create)};
}

std::string Store::id() const { return pool_->borrow()->identity().id; }

bool Store::may_import() const { return pool_->borrow()->may_import(); }

bool Store::owns_file(const struct stat& file) const {
  return pool_->borrow()->database().owns_file(file);
}

Key Store::key(const std::string& name) const {
  if (const auto found = find_key(pool_->borrow()->database(), name)) return {pool_, *found};
  throw Error{Failure::usage, "the store has no key named " + in_quotes(without_credentials(name)),
              Reason::wrong_store}
      .with_hint("\"hbsign status\" lists its keys");
}

std::vector<Key> Store::keys() const {
  std::vector<Key> keys;
  for (const KeyRecord& key : all_keys(pool_->borrow()->database())) keys.push_back({pool_, key});
  return keys;
}

}  // namespace hbsign::state
