// An open store: its database, its witness and its identity.
#pragma once

#include "state/keys/key_change.hpp"

namespace hbsign::state {

// As a witness's location: a PostgreSQL store's explicit choice to do without.
inline constexpr std::string_view no_witness = "none";

struct Location {
  std::string store;                   // A path or a PostgreSQL URL.
  std::optional<std::string> witness;  // Likewise, or no_witness.
};

struct StoreIdentity {
  std::string id;  // 32 hexadecimal digits. Copies and restores share it.
  bool witnessed;
  std::string placement;

  std::string witness_name() const { return "store-" + id; }
};

class Store {
 public:
  // Throws Error.
  Store(Location location, IfMissing if_missing);

  Database& database() { return *database_; }
  StoreIdentity identity();

  // Null if there is none. A server is not contacted before the first call.
  Witness* witness();

  // The same for a new key, which on PostgreSQL needs a choice. Throws Error without one.
  Witness* chosen_witness();

  // Whether one server holds both store and witness, so that one restore can take both back.
  bool shares_server_with_witness();

  // A bundle or another signer's key imports once into a store and all its copies. Only what they
  // share can ensure that: the store's own witness, or else the engine's word that this is the
  // original.
  bool may_import();

  KeyRecord key(const std::string& name);  // Throws Error if there is none.

  KeyChange change(const KeyRecord& key, IfMissing witness_record = IfMissing::fail) {
    return {database(), key.witnessed ? witness() : nullptr, key, witness_record};
  }

 private:
  void create();

  Location location_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Witness> witness_;
};

inline constexpr std::size_t store_id_size = 16;

}  // namespace hbsign::state
