#include "state/store/connection.hpp"

#include "core/support/url.hpp"
#include "state/store/key_record.hpp"
#include "state/store/migration.hpp"
#include "state/store/schema.hpp"
#include "state/store/sql/wait.hpp"
#include "state/store/store_id.hpp"
#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

// A mistyped URL must not become a file, nor have its password quoted as a path.
void check_location(const std::string& location, const std::string& role) {
  if (location.empty() || (resembles_url(location) && !is_postgres_url(location))) {
    throw Error{Failure::usage, "the " + role + " is neither a path nor a PostgreSQL URL",
                "give a path, or postgresql://USER@HOST/DATABASE"};
  }
}

constexpr std::string_view store_record = "hbsign-store 1";
constexpr std::string_view store_record_pin = " place ";
constexpr std::string_view restored_pin = "restored";  // No record lies there.

// The placement that a store's record names. Empty if it is not pinned.
std::string pin_of(const std::string& record) {
  const std::size_t at = record.find(store_record_pin);
  return at == record.npos ? "" : record.substr(at + store_record_pin.size());
}

bool has_moved(WitnessLock& lock, const std::string& record) {
  return !pin_of(record).empty() && shift_between(pin_of(record), lock.placement()) != Shift::none;
}

}  // namespace

Error placement_unknown() {
  return {Failure::usage,
          "this database user cannot learn the server's identity or timeline, so without a witness "
          "nothing would notice a restore",
          "let it execute pg_control_system() and pg_current_wal_lsn(), or keep the key in a store "
          "that has a witness"};
}

Connection::Connection(const Location& location, const Hooks& hooks, IfMissing if_missing)
    : location_{location}, hooks_{hooks} {
  check_location(location_.store, "store");
  if (location_.witness) check_location(*location_.witness, "witness");
  const bool postgres = is_postgres_url(location_.store);
  if (!postgres && location_.witness == no_witness) {
    throw Error{Failure::usage, "an SQLite store cannot do without a witness",
                "nothing else would notice a restored file; leave --witness out, or name a "
                "directory or PostgreSQL URL"};
  }

  database_ = postgres ? open_postgres(location_.store, "store", hooks_)
                       : open_sqlite(location_.store, if_missing, hooks_);
  if (database_) {
    warn_of("the store", database_->unsafe_file_system());
    format_ = format_of(*database_);
  }
  if (format_ != 0) return;
  if (if_missing == IfMissing::fail) {
    throw Error{Failure::usage,
                "there is no store at " + in_quotes(without_credentials(location_.store)),
                "check --store and HBSIGN_STORE; \"hbsign keygen\" or \"hbsign init\" creates one",
                Reason::store_setup};
  }
  create();
}

// The witness hears of the store first: one that is unknown to its witness can import nothing.
void Connection::create() {
  Witness* const chosen = chosen_witness();
  Transaction transaction{*database_, Access::create};
  format_ = format_of(*database_);
  if (format_ != 0) return;  // Another process was quicker.

  create_schema(*database_);
  const StoreIdentity identity{new_store_id(), chosen != nullptr,
                               database_->next_placement(schema().store.name)};
  if (chosen != nullptr) {
    write_store_record(*chosen->lock(identity.witness_name(), IfMissing::create), pins_new_keys());
  }
  schema().store.put(*database_, {std::uint64_t{1}, identity.id, std::uint64_t{identity.witnessed},
                                  identity.placement});
  transaction.commit();
  format_ = store_format;
}

void Connection::migrate() {
  if (format_ == store_format) return;
  migrate_store(*database_);
  format_ = store_format;
}

void Connection::warn_of(const std::string& what,
                         const std::optional<std::string>& unsafe_file_system) const {
  if (!unsafe_file_system) return;
  hooks_.log(Level::warning, what + " is on " + *unsafe_file_system +
                                 ", whose locks and syncs cannot be trusted to issue an index only "
                                 "once; move it to a local disk");
}

StoreIdentity Connection::identity() {
  std::vector<Row> rows = schema().store.get(*database_, "", {});
  if (rows.size() != 1 || rows[0].number("id") != 1 || !is_id(rows[0].text("store_id")))
    throw damaged(schema().store.what);
  return {rows[0].text("store_id"), rows[0].number("witnessed") != 0, rows[0].text("placement")};
}

Witness* Connection::witness() {
  if (!witness_ && location_.witness && location_.witness != no_witness) {
    witness_ = is_postgres_url(*location_.witness)
                   ? open_postgres_witness(*location_.witness, hooks_)
                   : open_directory_witness(*location_.witness, hooks_);
    warn_of(witness_->description(), witness_->unsafe_file_system());
  }
  return witness_.get();
}

Witness* Connection::chosen_witness() {
  if (!location_.witness) {
    throw Error{Failure::usage, "a PostgreSQL store needs a choice of witness",
                "add --witness postgresql://... on a second server (recommended), or --witness "
                "none, with which a started base backup or disk snapshot goes unnoticed"};
  }
  return witness();
}

bool Connection::may_import() {
  const StoreIdentity self = identity();
  const auto lock =
      witness() != nullptr ? witness()->lock(self.witness_name(), IfMissing::fail) : nullptr;
  if (const std::optional<std::string> record = lock ? lock->read() : std::nullopt)
    return !has_moved(*lock, *record);
  const std::string placement = database_->placement(schema().store.name, 1);
  return !self.witnessed && !placement.empty() &&
         shift_between(self.placement, placement) == Shift::none;
}

void Connection::require_may_import() {
  if (may_import()) return;
  throw Error{
      Failure::unsafe,
      identity().witnessed
          ? "this store's own witness is missing, or was restored or moved, so it cannot import: "
            "the "
            "indices may be in use in a copy"
          : "this store was restored, copied or promoted, and cannot import with no witness to say "
            "whether the indices are in use already",
      "name the witness that the store was created with; add --moved only if store and "
      "witness were moved, and no copy has imported this; failing that, make a new store, "
      "and give it only indices that no copy can have imported"};
}

void Connection::write_store_record(WitnessLock& lock, bool pinned) {
  if (!pinned && !witness()->always_placed()) return lock.write(std::string{store_record});
  lock.write_placed([](const std::string& placement) {
    return std::string{store_record}.append(placement.empty() ? "" : store_record_pin) + placement;
  });
}

void Connection::renew_store_record(Renewal renewal) {
  const auto lock =
      witness() != nullptr ? witness()->lock(identity().witness_name(), IfMissing::fail) : nullptr;
  const std::optional<std::string> record = lock ? lock->read() : std::nullopt;
  if (!record) return;
  if (has_moved(*lock, *record)) {
    if (renewal == Renewal::restore)
      return lock->write(std::string{store_record}.append(store_record_pin).append(restored_pin));
    const bool excused = renewal == Renewal::moved_import ||
                         (renewal == Renewal::move && pin_of(*record) != restored_pin);
    if (!excused) return;
  }
  if (renewal == Renewal::pin || !pin_of(*record).empty() || witness()->always_placed())
    write_store_record(*lock, true);
}

bool Connection::write_head(WitnessLock& lock, const std::string& name, WitnessHead witness_head,
                            bool pinned) {
  witness_head.placement.clear();
  if (!pinned && !witness()->always_placed()) {
    lock.write(to_record(witness_head, name));
    return false;
  }
  lock.write_placed([&](const std::string& placement) {
    witness_head.placement = placement;
    return to_record(witness_head, name);
  });
  if (witness_head.placement.empty()) {
    hooks_.log(Level::warning, witness()->description() +
                                   " cannot be pinned, since its file system keeps no birth times; "
                                   "restoring it together with the store would go unnoticed");
  }
  return !witness_head.placement.empty();
}

ConnectionPool::ConnectionPool(Location location, Hooks hooks, IfMissing if_missing)
    : location_{std::move(location)}, hooks_{std::move(hooks)} {
  idle_.push_back(std::make_unique<Connection>(location_, hooks_, if_missing));
}

BorrowedConnection ConnectionPool::borrow(std::uint64_t key_id) {
  constexpr std::size_t most_idle = 8;
  const unsigned most_lent = key_id == 0 ? 8 : 4;  // Changes of one key take turns anyway.
  const Wait wait{hooks_};
  std::unique_lock lock{mutex_};
  while (!returned_.wait_for(lock, std::chrono::milliseconds{50},
                             [&] { return lent_[key_id] < most_lent; })) {
    if (!wait.pause({}))
      wait.give_up({Failure::retry, "every connection to the store stayed busy", "try again"});
  }
  const auto give_back = [this, key_id](Connection* returned) {
    std::unique_ptr<Connection> connection{returned};
    const std::scoped_lock again{mutex_};
    if (connection && idle_.size() < most_idle) idle_.push_back(std::move(connection));
    --lent_[key_id];
    returned_.notify_all();
  };
  ++lent_[key_id];
  if (!idle_.empty()) {
    BorrowedConnection borrowed{idle_.back().release(), give_back};
    idle_.pop_back();
    return borrowed;
  }
  lock.unlock();  // Connecting may take a while.
  try {
    return {new Connection{location_, hooks_, IfMissing::fail}, give_back};
  } catch (...) {
    give_back(nullptr);
    throw;
  }
}

}  // namespace hbsign::state
