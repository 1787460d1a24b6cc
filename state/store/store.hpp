// A database of keys, with the witness that watches over it.
#pragma once

#include <sys/stat.h>

#include "core/support/hooks.hpp"
#include "state/secret/hsm_settings.hpp"
#include "state/store/key.hpp"

namespace hbsign::state {

// Raised, with a migration, whenever the meaning of anything stored changes.
inline constexpr std::uint64_t store_format = 3;

// As a witness's location: a PostgreSQL store's explicit choice to do without.
inline constexpr std::string_view no_witness = "none";

struct Location {
  std::string store;                   // A path or a PostgreSQL URL.
  std::optional<std::string> witness;  // Likewise, an S3 URL, or no_witness.
  HsmSettings hsm = {};
};

class Store {
 public:
  static Store open(Location location, Hooks hooks = {});
  static Store open_or_create(Location location, Hooks hooks = {});

  // The id by which a range is split off for this store. Copies and restores share it. Throws Error
  // if the store could not import that range, which would then be lost.
  std::string id_for_splits() const;

  Key key(const std::string& name) const;
  std::vector<Key> keys() const;  // By name.

  // Such a file must not be opened again: closing it would drop all of SQLite's locks.
  bool owns_file(const struct stat& file) const;

  const std::shared_ptr<ConnectionPool>& pool() const { return pool_; }  // For the library itself.

 private:
  explicit Store(std::shared_ptr<ConnectionPool> pool) : pool_{std::move(pool)} {}
  std::shared_ptr<ConnectionPool> pool_;
};

}  // namespace hbsign::state
