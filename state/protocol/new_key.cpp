#include "state/protocol/new_key.hpp"

#include <algorithm>

#include "core/support/url.hpp"
#include "formats/keys/public_key.hpp"
#include "state/protocol/key_change.hpp"
#include "state/protocol/purpose.hpp"
#include "state/secret/bundle.hpp"
#include "state/secret/hsm_setup.hpp"
#include "state/secret/seal.hpp"
#include "state/store/sql/file_system.hpp"
#include "state/store/tree_cache.hpp"
#include "state/witness/head.hpp"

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
void announce(Witness& witness, StoreRecord store, const KeyRecord& key) {
  // So that a restore to before this key is noticed, and a later move cannot hide an earlier one.
  store.change({StoreRecord::Trust::displaced}, StoreRecord::Trust::lost);
  store.change({StoreRecord::Trust::whole}, StoreRecord::Trust::whole);

  // The store's witness notes an import too, and so outlives the loss of the key's record.
  const std::string note = store.import_note_name(key.range_id);
  const bool noted = from_bundle(key) && witness.read(note);
  const auto unused_record = [&] {
    RangeRecord record{witness, key.witness_name()};
    // A record of an empty log is left by a try that never finished, and so never signed.
    const std::optional<WitnessHead>& head = record.head();
    if (record.exists() ? !head || head->sequence != 0 || head->left : noted) throw seen_before();
    return record;
  };
  RangeRecord record = unused_record();
  // A bundle shows that some store has the whole key, whose origin therefore cannot come in again.
  if (!from_bundle(key) && knows_other_range(witness, key)) throw seen_before();

  if (from_bundle(key)) leave_note(witness, key_note_name(key.fingerprint()), "hbsign-key 1");
  // The write of a try that lost its connection may arrive only now.
  if (!record.start_over(witness, head_of(key)) &&
      !unused_record().start_over(witness, head_of(key)))
    throw seen_before();
  if (from_bundle(key)) leave_note(witness, note, "hbsign-import 1 " + key.witness_name());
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

// `wanted.moved` answers for this one import.
Key add_key(const Store& store, const NewKey& wanted, KeyRecord key,
            const std::vector<Bytes>& top_tree, const Links& links, LogEntry origin,
            const Author& holder) {
  key.sealed = needs_passphrase(key.sealed_seed);
  key.custody = custody_of(key.sealed_seed);
  key.head = key.anchor = empty_log_head(key);
  {
    const BorrowedConnection connection = store.pool()->borrow();
    if (origin.event == event::imported) connection->require_may_import(wanted.moved);
    check_not_held(*connection, key);
    if (const auto record = connection->store_record())
      announce(*connection->witness(), *record, key);
    // Again, since a move to another witness takes along only the notes from before it began.
    if (origin.event == event::imported) connection->require_may_import(wanted.moved);
  }

  KeyChange change{*store.pool(), key, KeyChange::NewRow{}};
  KeyRecord& row = change.key();
  check_name(change.connection(), row.name);
  check_not_held(change.connection(), row);
  if (!is_healthy(change.standing())) throw seen_before();
  for (const KeyRecord& other : all_keys(change.database())) {
    row.id = std::max(row.id, other.id);
    if (other.public_key == row.public_key && other.reuse != Reuse::none) row.reuse = Reuse::proven;
  }
  ++row.id;
  origin.index = row.first_index;
  origin.count = row.end_index - row.first_index;
  origin.detail += "; " + row.describe_lock();
  change.log_change(origin, holder);
  put_nodes(change.database(), row.id, {0, 0}, top_tree);
  for (const auto& [child, link] : links) put_link(change.database(), row.id, child, link);
  change.commit();
  return {store.pool(), row};
}

// What add_key() would throw, before any time goes into building a tree. Returns whether the key
// will have a witness.
bool check_new_key(ConnectionPool& pool, const NewKey& key) {
  const BorrowedConnection store = pool.borrow();
  Witness* const witness = store->chosen_witness();
  refuse_new_key_on(store->database().remote_file_system());
  if (witness != nullptr) witness->check_fit_for_new_key();
  const std::string server = store->database().server();
  if (!server.empty() && witness != nullptr && witness->facts().server == server) {
    pool.hooks().log(
        Level::warning,
        "the witness is on the store's own server, so a snapshot of that server goes unnoticed");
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
KeyInfo whole_range(const NewKey& key, const sign::ParameterSet& parameters,
                    const PublicKey& public_key, const std::vector<std::string>& allowed,
                    std::uint64_t first_index, bool witnessed) {
  return {.name = key.name,
          .parameters = parameters,
          .public_key = public_key,
          .formats = formats_to_store(allowed),
          .range_id = std::string{origin_range},
          .first_index = first_index,
          .next_index = first_index,
          .end_index = parameters.capacity(),
          .witnessed = witnessed};
}

KeyRecord origin_key(const NewKey& key, const sign::PrivateKey& secret,
                     const std::vector<std::string>& allowed, const Lock& lock, const MacKey& mac,
                     std::uint64_t first_index, bool witnessed) {
  const KeyInfo range =
      whole_range(key, secret.parameters, secret.public_key, allowed, first_index, witnessed);
  return {range, seal({secret.seed, mac, seed_signs, lock}, range)};
}

KeyRecord key_in_token(const NewKey& key, const HsmSetup& token, const KnownOfKey& known,
                       const std::vector<std::string>& allowed, const MacKey& mac, bool witnessed) {
  const HsmKeyFacts found = token.describe(known.parameters, known.signatures_made);
  check_root(key, found.public_key);
  check_formats_fit(allowed, found.parameters);
  if (found.next_index >= found.parameters.capacity()) {
    throw Error{Failure::exhausted, "the key in the token has spent all its signatures",
                "create a successor with \"hbsign keygen\""};
  }
  KeyInfo range =
      whole_range(key, found.parameters, found.public_key, allowed, found.next_index, witnessed);
  range.hsm = token.uri();
  return {range, token.seal(range, found.counts, mac)};
}

void check_is_standard(const std::optional<sign::ParameterSet>& set) {
  if (!set || !set->experimental()) return;
  throw Error{Failure::usage, "no HSM has the research variant " + set->name(),
              "choose a standard set"};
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
  const MacKey mac = MacKey::random();
  const KeyRecord record = origin_key(key, made.key, formats, chosen, mac, 0, witnessed);
  return add_key(store, key, record, made.top_tree, {},
                 {.event = event::keygen, .detail = parameters.name()},
                 key.author.holding(mac, chosen.custody().names()));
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
  const MacKey mac = MacKey::random();
  const KeyRecord record = origin_key(key, made.key, formats, chosen, mac, first, witnessed);
  const std::string origin = old.signer + " key at index " + std::to_string(old.next_index);
  return add_key(store, key, record, made.top_tree, {},
                 {.event = event::imported, .file = key.file, .detail = origin},
                 key.author.holding(mac, chosen.custody().names()));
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
  return add_key(store, key, bundle.key, rebuilt.top_tree, bundle.links,
                 {.event = event::imported, .file = key.file, .detail = origin},
                 key.author.holding(secrets.mac, secrets.opened_by));
}

Key generate_in_hsm(const Store& store, const NewKey& key, const std::string& uri,
                    const sign::ParameterSet& parameters, const std::vector<std::string>& formats,
                    const Credentials& credentials) {
  check_is_standard(parameters);
  check_formats_fit(formats, parameters);
  const bool witnessed = check_new_key(*store.pool(), key);
  const HsmSetup token{uri, store.pool()->hsm(), store.pool()->hooks(), credentials};
  token.generate(parameters);
  const MacKey mac = MacKey::random();
  try {
    return add_key(store, key, key_in_token(key, token, {parameters, 0}, formats, mac, witnessed),
                   {}, {}, {.event = event::keygen, .detail = parameters.name()},
                   key.author.holding(mac, {}));
  } catch (const Error& error) {
    throw error.with_hint("the key stays in the token, where \"hbsign key import\" can adopt it");
  }
}

Key adopt_from_hsm(const Store& store, const NewKey& key, const std::string& uri,
                   const KnownOfKey& known, const std::vector<std::string>& formats,
                   const Credentials& credentials) {
  check_is_standard(known.parameters);
  const bool witnessed = check_new_key(*store.pool(), key);
  const HsmSetup token{uri, store.pool()->hsm(), store.pool()->hooks(), credentials};
  const MacKey mac = MacKey::random();
  const KeyRecord record = key_in_token(key, token, known, formats, mac, witnessed);
  const std::string origin = "key in an HSM at index " + std::to_string(record.first_index);
  return add_key(store, key, record, {}, {}, {.event = event::imported, .detail = origin},
                 key.author.holding(mac, {}));
}

}  // namespace hbsign::state
