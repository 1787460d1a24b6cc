#include "state/store.hpp"

#include "core/support/secret.hpp"
#include "core/support/url.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

// A mistyped URL must not become a file, nor have its password quoted as a path.
void check_location(const std::string& location, const std::string& option) {
  if (location.empty() || (resembles_url(location) && !is_postgres_url(location))) {
    throw Error{Failure::usage, option + " is neither a path nor a PostgreSQL URL",
                "give a path, or postgresql://USER@HOST/DATABASE"};
  }
}

}  // namespace

Store::Store(Location location, IfMissing if_missing) : location_{std::move(location)} {
  check_location(location_.store, "--store");
  if (location_.witness) check_location(*location_.witness, "--witness");
  const bool postgres = is_postgres_url(location_.store);
  if (!postgres && location_.witness == no_witness) {
    throw Error{Failure::usage, "an SQLite store cannot do without a witness",
                "nothing else would notice a restored file; leave --witness out, or name a "
                "directory or PostgreSQL URL"};
  }

  database_ = postgres ? open_postgres(location_.store, "store", {})
                       : open_sqlite(location_.store, if_missing, {});
  if (database_ && has_schema(*database_)) return;
  if (if_missing == IfMissing::fail) {
    throw Error{Failure::usage,
                "there is no store at " + in_quotes(without_credentials(location_.store)),
                "check --store and HBSIGN_STORE, or create one with \"hbsign keygen\" or "
                "\"hbsign init\""};
  }
  create();
}

// The witness hears of the store first: one that is unknown to its witness can import nothing.
void Store::create() {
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

StoreIdentity Store::identity() {
  std::vector<Row> rows = schema().store.get(*database_, "", {});
  if (rows.size() != 1 || rows[0].number("id") != 1) throw damaged(schema().store.what);
  return {rows[0].text("store_id"), rows[0].number("witnessed") != 0, rows[0].text("placement")};
}

Witness* Store::witness() {
  if (!witness_ && location_.witness && location_.witness != no_witness) {
    witness_ = is_postgres_url(*location_.witness) ? open_postgres_witness(*location_.witness, {})
                                                   : open_directory_witness(*location_.witness, {});
  }
  return witness_.get();
}

Witness* Store::chosen_witness() {
  if (!location_.witness) {
    throw Error{Failure::usage, "a PostgreSQL store needs a choice of witness",
                "add --witness postgresql://... on a second server (recommended), or --witness "
                "none, with which a started base backup or disk snapshot goes unnoticed"};
  }
  return witness();
}

bool Store::shares_server_with_witness() {
  const std::string server = database_->server();
  return !server.empty() && witness() != nullptr && witness()->server() == server;
}

bool Store::may_import() {
  const StoreIdentity self = identity();
  if (!self.witnessed) return self.placement == database_->placement(schema().store.name, 1);
  return witness() != nullptr && witness()->lock(self.witness_name(), IfMissing::fail)->read();
}

KeyRecord Store::key(const std::string& name) {
  if (auto found = find_key(*database_, name)) return std::move(*found);
  throw Error{Failure::usage, "the store has no key named " + in_quotes(without_credentials(name)),
              "\"hbsign status\" lists its keys; check --store and HBSIGN_STORE"};
}

}  // namespace hbsign::state
