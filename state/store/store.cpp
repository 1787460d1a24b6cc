#include "state/store/store.hpp"

#include "core/support/url.hpp"
#include "state/store/connection.hpp"
#include "state/store/key_record.hpp"
#include "state/store/store_id.hpp"

namespace hbsign::state {

Store Store::open(Location location, Hooks hooks) {
  return Store{
      std::make_shared<ConnectionPool>(std::move(location), std::move(hooks), IfMissing::fail)};
}

Store Store::open_or_create(Location location, Hooks hooks) {
  return Store{
      std::make_shared<ConnectionPool>(std::move(location), std::move(hooks), IfMissing::create)};
}

std::string Store::id_for_splits() const {
  const BorrowedConnection connection = pool_->borrow();
  connection->require_may_import();
  if (std::optional<StoreRecord> record = connection->store_record()) record->pin();
  return checked_id(connection->identity().id);
}

bool Store::owns_file(const struct stat& file) const {
  return pool_->borrow()->database().owns_file(file);
}

Key Store::key(const std::string& name) const {
  if (const auto found = find_key(pool_->borrow()->database(), name)) return {pool_, *found};
  throw Error{Failure::usage, "the store has no key named " + in_quotes(without_credentials(name)),
              "check --store and HBSIGN_STORE; \"hbsign status\" lists its keys",
              Reason::store_setup};
}

std::vector<Key> Store::keys() const {
  std::vector<Key> keys;
  for (const KeyRecord& key : all_keys(pool_->borrow()->database())) keys.push_back({pool_, key});
  return keys;
}

}  // namespace hbsign::state
