#include "state/protocol/new_key.hpp"

#include <algorithm>

#include "core/support/url.hpp"
#include "formats/keys/public_key.hpp"
#include "state/protocol/key_change.hpp"
#include "state/protocol/purpose.hpp"
#include "state/secret/bundle.hpp"
#include "state/secret/seal.hpp"
#include "state/store/schema.hpp"
#include "state/store/tree_cache.hpp"
#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t max_key_name = 200;

bool from_bundle(const KeyRecord& key) { return key.range_id != origin_range; }

Error seen_before() {
  return {Failure::unsafe,
          "the witness has seen this key and range before, so they are in use in another store, "
          "or in this one before it was copied or restored",
          "use that store; to move indices, run \"hbsign key split\" there"};
}

// Makes the witness record of a key whose log is still empty. It must exist before the key does:
// a key with no record is frozen, even one that has never signed.
// Returns whether it is pinned.
bool announce(Connection& store, Witness& witness, WitnessLock& lock, const KeyRecord& key) {
  const auto write_blank = [&] {
    return store.write_head(lock, key.witness_name(), head_of(key), store.pins_new_keys());
  };
  const std::optional<std::string> record = lock.read();
  // A record of an empty log is left by a try that never finished, and so never signed.
  const auto witness_head = record ? from_record(*record, key.witness_name()) : std::nullopt;
  if (record && (!witness_head || witness_head->sequence != 0)) throw seen_before();
  // A bundle shows that some store has the whole key, whose origin therefore cannot come in again.
  if (!from_bundle(key)) {
    if (knows_other_range(witness, key)) throw seen_before();
    return write_blank();
  }
  // The store's witness notes the import too, and so outlives the loss of the key's record.
  const auto note =
      witness.lock(store.identity().import_note_name(key.range_id), IfMissing::create);
  if (note->read() && !record) throw seen_before();
  const auto mark = witness.lock(bundle_mark_name(key), IfMissing::create);
  if (!mark->read()) mark->write("hbsign-key 1");
  const bool pinned = write_blank();
  note->write("hbsign-import 1 " + key.witness_name());
  return pinned;
}

void check_name(Connection& store, const std::string& name) {
  if (name.empty() || name.size() > max_key_name || name.find('/') != std::string::npos) {
    throw Error{Failure::usage, "a key cannot be named " + in_quotes(without_credentials(name)),
                "use 1 to " + std::to_string(max_key_name) + " bytes without a slash"};
  }
  if (find_key(store.database(), name)) {
    throw Error{Failure::usage, "the store already has a key named " + in_quotes(name),
                "choose another name; \"hbsign pubkey\" writes that key's public half again"};
  }
}

void check_not_held(Connection& store, const KeyRecord& key) {
  for (const KeyRecord& held : all_keys(store.database())) {
    if (held.public_key != key.public_key) continue;
    // What a retired copy never used may have gone elsewhere without its knowledge, and come back.
    const std::uint64_t held_end =
        held.state == KeyState::retired ? held.next_index : held.end_index;
    const bool overlaps =
        std::max(held.first_index, key.first_index) < std::min(held_end, key.end_index);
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
KeyRecord add_key(Connection& store, KeyRecord key, const std::vector<Bytes>& top_tree,
                  const Links& links, LogEntry origin) {
  Database& database = store.database();
  Witness* const witness = store.chosen_witness();
  store.migrate();
  if (origin.event == event::imported) store.require_may_import();
  store.renew_store_record(store.pins_new_keys() ? Renewal::pin : Renewal::new_key);
  const auto lock =
      witness != nullptr ? witness->lock(key.witness_name(), IfMissing::create) : nullptr;

  Transaction transaction{database, Access::write};
  database.lock_row(schema().store.name, 1);
  check_name(store, key.name);
  check_not_held(store, key);
  for (const KeyRecord& other : all_keys(database)) {
    key.id = std::max(key.id, other.id);
    if (other.public_key == key.public_key && other.reuse != Reuse::none) key.reuse = Reuse::proven;
  }
  ++key.id;
  key.sealed = needs_passphrase(key.sealed_seed);
  key.custody = custody_of(key.sealed_seed);
  key.placement = database.next_placement(schema().keys.name);
  key.head = key.anchor = empty_log_head(key);
  if (!lock && has_unknown_part(key.placement)) throw placement_unknown();
  const bool pinned = lock && announce(store, *witness, *lock, key);

  origin.index = key.first_index;
  origin.count = key.end_index - key.first_index;
  append_to_log(database, key, origin);
  save_key(database, key);
  put_nodes(database, key.id, {0, 0}, top_tree);
  for (const auto& [child, link] : links) put_link(database, key.id, child, link);
  transaction.commit();

  if (lock) store.write_head(*lock, key.witness_name(), head_of(key), pinned);
  return key;
}

// What add_key() would throw, before any time goes into building a tree. Returns whether the key
// will have a witness.
bool check_new_key(ConnectionPool& pool, const NewKey& key) {
  const BorrowedConnection store = pool.borrow();
  Witness* const witness = store->chosen_witness();
  if (store->database().unsafe_file_system() ||
      (witness != nullptr && witness->unsafe_file_system())) {
    throw Error{Failure::unsafe,
                "a new key needs a store and a witness whose file systems can be trusted",
                "keep both on local disks, or on PostgreSQL servers"};
  }
  if (key.moved) store->renew_store_record(Renewal::moved_import);
  const std::string server = store->database().server();
  if (!server.empty() && witness != nullptr && witness->server() == server) {
    pool.hooks().log(
        Level::warning,
        "the witness is on the store's own server, so restoring that server goes unnoticed");
  }
  check_name(*store, key.name);
  return witness != nullptr;
}

void check_root(const NewKey& key, const PublicKey& computed) {
  if (key.expected_public_key && !formats::holds_key(*key.expected_public_key, computed)) {
    throw Error{Failure::usage, "the private key does not give the expected public key",
                "check that the two files belong together"};
  }
}

// The limit is for life. Only the type codes of a public key decide, so no tree is needed.
void check_formats_fit(const std::vector<std::string>& allowed, const sign::ParameterSet& set) {
  PublicKey stand_in{set.scheme(), {}};
  if (set.scheme() == Scheme::hss) append_big_endian(stand_in.bytes, set.levels(), 4);
  append_big_endian(stand_in.bytes, set.at(0).type, 4);
  if (set.scheme() == Scheme::hss) append_big_endian(stand_in.bytes, set.at(0).ots_type, 4);
  stand_in.bytes.resize(set.public_key_size());
  for (const std::string& name : allowed)
    formats::check_format_fits(formats::format_named(name), stand_in, set.name());
}

// A key that this store has to itself, from `first_index` to the end.
KeyRecord origin_key(const NewKey& key, const sign::PrivateKey& secret,
                     const std::vector<std::string>& allowed, const Lock& lock,
                     std::uint64_t first_index, bool witnessed) {
  const KeyInfo range{.name = key.name,
                      .parameters = secret.parameters,
                      .public_key = secret.public_key,
                      .formats = formats_to_store(allowed),
                      .range_id = std::string{origin_range},
                      .first_index = first_index,
                      .next_index = first_index,
                      .end_index = secret.parameters.capacity(),
                      .witnessed = witnessed};
  return {range, seal({secret.seed, MacKey::random(), seed_signs, lock}, range)};
}

}  // namespace

void check_new_name(const Store& store, const std::string& name) {
  check_name(*store.pool()->borrow(), name);
}

Key generate(const Store& store, const NewKey& key, const sign::ParameterSet& parameters,
             const std::vector<std::string>& formats, const NewPassphrase& passphrase) {
  check_formats_fit(formats, parameters);
  const bool witnessed = check_new_key(*store.pool(), key);
  const Lock chosen = passphrase();
  const sign::GeneratedKey made =
      sign::generate_key(parameters, random_secret(sign::seed_size(parameters)), key.resources);
  const KeyRecord record = origin_key(key, made.key, formats, chosen, 0, witnessed);
  return {store.pool(), add_key(*store.pool()->borrow(), record, made.top_tree, {},
                                {.event = event::keygen, .detail = parameters.name()})};
}

Key take_over(const Store& store, const NewKey& key, const LegacyKey& old, std::uint64_t margin,
              const std::vector<std::string>& formats, const NewPassphrase& passphrase) {
  const std::uint64_t first = first_safe_index(old, margin);
  check_formats_fit(formats, old.parameters);
  const bool witnessed = check_new_key(*store.pool(), key);
  const Lock chosen = passphrase();
  const sign::GeneratedKey made = sign::generate_key(old.parameters, old.seed, key.resources);
  if (!old.public_key.empty() && old.public_key != made.key.public_key.bytes) {
    throw Error{Failure::usage, "the private key does not give the expected public key",
                old.parameters.scheme() == Scheme::hss
                    ? "the file is damaged; it cannot be imported"
                    : "the file is damaged, or from before April 2020, when xmss-reference derived "
                      "keys differently; it cannot be imported"};
  }
  check_root(key, made.key.public_key);
  const KeyRecord record = origin_key(key, made.key, formats, chosen, first, witnessed);
  const std::string origin = old.signer + " key at index " + std::to_string(old.next_index);
  return {store.pool(), add_key(*store.pool()->borrow(), record, made.top_tree, {},
                                {.event = event::imported, .file = key.file, .detail = origin})};
}

// The log gets no hash of the bundle, as of nothing that holds a seed.
Key import_bundle(const Store& store, const NewKey& key, ByteView file,
                  const Credentials& credentials) {
  Bundle bundle = read_bundle(file);
  if (const StoreIdentity self = store.pool()->borrow()->identity();
      !self.has_id(bundle.destination)) {
    throw Error{Failure::usage,
                "the bundle is for store " + bundle.destination + ", and this is store " +
                    checked_id(self.id),
                "import it there, or split off another range for this store's id"};
  }
  bundle.key.name = key.name;
  check_not_held(*store.pool()->borrow(), bundle.key);
  bundle.key.witnessed = check_new_key(*store.pool(), key);
  const KeySecrets secrets = unseal(bundle.key, credentials);
  authenticate_bundle(file, bundle, secrets.mac);
  bundle.key.sealed_seed = seal(secrets, bundle.key);  // Under this range's own terms.

  const sign::GeneratedKey rebuilt =
      sign::generate_key(bundle.key.parameters, secrets.seed, key.resources);
  if (rebuilt.key.public_key != bundle.key.public_key) {
    throw Error{Failure::usage, "the bundle's seed does not give its public key",
                "copy the bundle again in binary mode, or write it again with \"hbsign key split "
                "--again\"; for another signer's key, add --from"};
  }
  check_root(key, bundle.key.public_key);
  const std::string origin = "bundle of range " + bundle.key.range_id;
  return {store.pool(), add_key(*store.pool()->borrow(), bundle.key, rebuilt.top_tree, bundle.links,
                                {.event = event::imported, .file = key.file, .detail = origin})};
}

}  // namespace hbsign::state
