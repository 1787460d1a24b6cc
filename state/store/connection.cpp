#include "state/store/connection.hpp"

#include "core/support/url.hpp"
#include "state/store/key_record.hpp"
#include "state/store/migration.hpp"
#include "state/store/schema.hpp"
#include "state/store/sql/file_system.hpp"
#include "state/store/sql/wait.hpp"
#include "state/store/store_id.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {

Error placement_unknown() {
  return {Failure::usage,
          "this database user cannot learn the server's identity or timeline, so without a witness "
          "nothing would notice a restore",
          "let it execute pg_control_system() and pg_current_wal_lsn(), or keep the key in a store "
          "that has a witness"};
}

Connection::Connection(const Location& location, const Hooks& hooks, IfMissing if_missing)
    : location_{location}, hooks_{hooks} {
  // A mistyped URL must not become a file, nor have its password quoted as a path.
  if (location_.store.empty() ||
      (resembles_url(location_.store) && !is_postgres_url(location_.store))) {
    throw Error{Failure::usage, "the store is neither a path nor a PostgreSQL URL",
                "give a path, or postgresql://USER@HOST/DATABASE"};
  }
  if (location_.witness) check_witness_location(*location_.witness);
  const bool postgres = is_postgres_url(location_.store);
  if (!postgres && location_.witness == no_witness) {
    throw Error{Failure::usage, "an SQLite store cannot do without a witness",
                "nothing else would notice a restored file; leave --witness out, or name a "
                "directory, a bucket or a PostgreSQL URL"};
  }

  database_ = postgres ? open_postgres(location_.store, "store", hooks_)
                       : open_sqlite(location_.store, if_missing, hooks_);
  if (database_) {
    warn_of_file_system(hooks_, "the store", database_->remote_file_system());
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
    StoreRecord{*chosen, identity.id}.change({StoreRecord::Trust::none}, StoreRecord::Trust::whole);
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

StoreIdentity Connection::identity() {
  std::vector<Row> rows = schema().store.get(*database_, "", {});
  if (rows.size() != 1 || rows[0].number("id") != 1 || !is_id(rows[0].text("store_id")))
    throw damaged(schema().store.what);
  return {rows[0].text("store_id"), rows[0].number("witnessed") != 0, rows[0].text("placement")};
}

Witness* Connection::witness() {
  if (!witness_ && location_.witness && location_.witness != no_witness)
    witness_ = open_witness(*location_.witness, hooks_);
  return witness_.get();
}

Witness* Connection::chosen_witness() {
  if (!location_.witness) {
    throw Error{Failure::usage, "a PostgreSQL store needs a choice of witness",
                "add --witness s3://... or postgresql://... on a second server, or --witness "
                "none, with which a started base backup or disk snapshot goes unnoticed"};
  }
  return witness();
}

std::optional<StoreRecord> Connection::store_record() {
  if (witness() == nullptr) return std::nullopt;
  return StoreRecord{*witness(), identity().id};
}

bool Connection::may_import(bool moved) {
  const StoreIdentity self = identity();
  if (const auto record = store_record(); record && record->trust() != StoreRecord::Trust::none)
    return moved || record->trust() == StoreRecord::Trust::whole;
  const std::string placement = database_->placement(schema().store.name, 1);
  return !self.witnessed && !placement.empty() &&
         shift_between(self.placement, placement) == Shift::none;
}

void Connection::require_may_import(bool moved) {
  if (const auto record = store_record();
      record && record->trust() == StoreRecord::Trust::elsewhere) {
    throw Error{
        Failure::unsafe, "this store has moved to another witness, and imports only there",
        "name that one with --witness; if \"hbsign key witness\" was interrupted, run it again"};
  }
  if (may_import(moved)) return;
  throw Error{
      Failure::unsafe,
      identity().witnessed
          ? "this store's own witness is missing, or was restored or moved, so it cannot import: "
            "the "
            "indices may be in use in a copy"
          : "this store was restored, copied or promoted, and cannot import with no witness to say "
            "whether the indices are in use already",
      "name the witness that the store was created with; after a move, recover its keys first; add "
      "--moved to \"hbsign key import\" only if no copy can have imported that very file; for new "
      "ranges, make a new store"};
}

ConnectionPool::ConnectionPool(Location location, Hooks hooks, IfMissing if_missing)
    : location_{std::move(location)}, hooks_{std::move(hooks)} {
  idle_.push_back(std::make_unique<Connection>(location_, hooks_, if_missing));
  // hbsign makes no such file, but a backup that was put back may be one.
  if (idle_.back()->database().is_world_readable()) {
    hooks_.log(
        Level::warning,
        "every user of this machine can read the store " + in_quotes(location_.store) +
            ", and so take an unsealed key or guess at a passphrase; use \"chmod o-rw\" on it");
  }
}

bool ConnectionPool::is_local() const {
  return !resembles_url(location_.store) && !resembles_url(location_.witness.value_or(""));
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

std::optional<RangeRecord> ConnectionPool::last_record(std::uint64_t key_id) {
  const std::scoped_lock lock{mutex_};
  const auto found = records_.find(key_id);
  return found == records_.end() ? std::nullopt : std::optional{found->second};
}

void ConnectionPool::remember(std::uint64_t key_id, const RangeRecord& record) {
  const std::scoped_lock lock{mutex_};
  records_[key_id] = record;
}

}  // namespace hbsign::state
