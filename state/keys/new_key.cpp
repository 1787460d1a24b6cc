#include "state/keys/new_key.hpp"

#include <algorithm>

#include "core/support/url.hpp"
#include "state/signing/tree_cache.hpp"
#include "state/sql/schema.hpp"

namespace hbsign::state {
namespace {

bool from_bundle(const KeyRecord& key) { return key.range_id != origin_range; }

Error seen_before() {
  return {Failure::unsafe,
          "the witness has seen this key and range before, so they are in use in another store, "
          "or in this one before it was copied or restored",
          "use that store; to move indices, run \"hbsign key split\" there"};
}

void check_store_may_import(Store& store) {
  if (store.may_import()) return;
  throw Error{Failure::unsafe,
              store.identity().witnessed
                  ? "this store's own witness is missing, so these indices may be in use in a copy"
                  : "this store was restored, copied or promoted, and has no witness to say "
                    "whether these indices are in use already",
              "name the witness that the store was created with; failing that, make a new store, "
              "and give it only indices that no copy can have imported"};
}

// Makes the witness record of a key whose log is still empty. It must exist before the key does:
// a key with no record is frozen, even one that has never signed.
void announce(Store& store, Witness& witness, WitnessLock& lock, const KeyRecord& key) {
  const std::string blank = to_record(testimony_of(key), key.witness_name());
  const std::optional<std::string> record = lock.read();
  // A record of an empty log is left by a try that never finished, and so never signed.
  const auto testimony = record ? from_record(*record, key.witness_name()) : std::nullopt;
  if (record && (!testimony || testimony->sequence != 0)) throw seen_before();
  // A bundle shows that some store has the whole key, whose origin therefore cannot come in again.
  const std::string as_bundle = "key-" + key.fingerprint();
  if (!from_bundle(key)) {
    if (witness.lock(as_bundle, IfMissing::fail)->read()) throw seen_before();
    lock.write(blank);
    return;
  }
  // The store's witness notes the import too, and so outlives the loss of the key's record.
  const auto note =
      witness.lock(store.identity().witness_name() + "-import-" + key.range_id, IfMissing::create);
  if (note->read() && !record) throw seen_before();
  const auto mark = witness.lock(as_bundle, IfMissing::create);
  if (!mark->read()) mark->write("hbsign-key 1");
  lock.write(blank);
  note->write("hbsign-import 1 " + key.witness_name());
}

}  // namespace

KeyRecord origin_key(const std::string& name, const sign::PrivateKey& key, Bytes sealed_seed,
                     std::vector<std::string> formats, std::uint64_t first_index) {
  return {.name = name,
          .parameters = key.parameters,
          .public_key = key.public_key,
          .sealed_seed = std::move(sealed_seed),
          .formats = std::move(formats),
          .range_id = std::string{origin_range},
          .first_index = first_index,
          .next_index = first_index,
          .end_index = key.parameters.capacity()};
}

void check_new_name(Store& store, const std::string& name) {
  if (name.empty() || name.size() > max_key_name || name.find('/') != std::string::npos) {
    throw Error{Failure::usage, "a key cannot be named " + in_quotes(without_credentials(name)),
                "use 1 to " + std::to_string(max_key_name) + " bytes without a slash"};
  }
  if (find_key(store.database(), name)) {
    throw Error{Failure::usage, "the store already has a key named " + in_quotes(name),
                "choose another name; \"hbsign pubkey\" writes that key's public half again"};
  }
}

void check_not_held(Store& store, const KeyRecord& key) {
  for (const KeyRecord& held : all_keys(store.database())) {
    if (held.public_key != key.public_key) continue;
    const bool overlaps = held.first_index < key.end_index && key.first_index < held.end_index;
    if (!from_bundle(key) || held.range_id == key.range_id || overlaps) {
      throw Error{Failure::usage,
                  std::string{"the store already holds this "} +
                      (from_bundle(key) ? "bundle's range" : "key") + ", as " +
                      in_quotes(held.name),
                  "sign with that key; a second import would reuse its indices"};
    }
  }
}

// The steps of a KeyChange, for a key that has no row to lock or compare yet.
KeyRecord add_key(Store& store, NewKey incoming) {
  KeyRecord& key = incoming.key;
  Database& database = store.database();
  Witness* const witness = store.chosen_witness();
  if (incoming.origin.event == event::imported) check_store_may_import(store);
  const auto lock =
      witness != nullptr ? witness->lock(key.witness_name(), IfMissing::create) : nullptr;

  Transaction transaction{database, Access::write};
  database.lock_row(schema().store.name, 1);
  check_new_name(store, key.name);
  check_not_held(store, key);
  for (const KeyRecord& other : all_keys(database)) key.id = std::max(key.id, other.id);
  ++key.id;
  key.witnessed = witness != nullptr;
  key.placement = database.next_placement(schema().keys.name);
  key.head = key.anchor = empty_log_head(key);
  if (lock) announce(store, *witness, *lock, key);

  incoming.origin.index = key.first_index;
  incoming.origin.count = key.end_index - key.first_index;
  append_to_log(database, key, incoming.origin);
  save_key(database, key);
  TreeCache trees{database, key.id};
  trees.put_nodes({0, 0}, incoming.top_tree);
  for (const auto& [child, link] : incoming.links) trees.put_link(child, link);
  transaction.commit();

  if (lock) lock->write(to_record(testimony_of(key), key.witness_name()));
  return key;
}

}  // namespace hbsign::state
