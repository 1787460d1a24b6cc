// The signing library, which is all that a front end sees of a store.
//
//   Store store = Store::open(location, hooks);
//   Key key = store.key("release");
//   Session session = key.unlock(passphrase);
//   std::vector<Signed> made = session.sign(request);
//
// Store, Key and Session are handles: a copy shares the connections, and any number of threads may
// call one at once. Every failure is an Error. A callback must not call back into the library.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>

#include "core/sign/private_key.hpp"
#include "core/support/hooks.hpp"
#include "formats/verify.hpp"
#include "state/log/journal.hpp"
#include "state/protocol/request.hpp"
#include "state/secret/legacy_key.hpp"
#include "state/store/key_info.hpp"

namespace hbsign::state {

class Key;
class ConnectionPool;

// Asked only if the key is sealed, and only after every check that can be made without it.
using Passphrase = std::function<Secret()>;
using NewPassphrase = std::function<std::optional<Secret>()>;  // Nothing leaves a key unsealed.

struct SplitOrder {
  std::uint64_t count;
  std::string destination;                   // A store's id.
  bool again;                                // Never split: an earlier bundle is wanted,
  std::optional<std::uint64_t> first_index;  // the one that starts here, or else the latest.
};

struct Split {
  std::uint64_t first_index;
  std::uint64_t end_index;
  std::string range_id;
  std::string destination;
  std::uint64_t receipt = 0;  // A MAC once its bundle has been delivered; 1 in format 1.
};

// A key with its seed in memory.
class Session {
 public:
  // Reserves an index for every item or for none. Then, for each in turn: searches, binds, signs,
  // verifies, records, and only then calls `release`.
  void sign(Order& order, const std::function<void(const Signed&)>& release) const;
  std::vector<Signed> sign(const Request& request) const;

  // Reserves an index for a tuned order of one item, and gives its search for other machines.
  ExportedJob export_job(Order& order) const;

  // The top of the range leaves the store for good. If `deliver` throws, the same order finishes
  // this split and makes no other.
  Split split(const SplitOrder& order, const sign::Resources& resources,
              const std::function<void(ByteView bundle)>& deliver) const;

  // Seals `range`, which is this one or another of the same key, anew. Returns whether the seed as
  // it was sealed before is gone from the database's files.
  bool change_passphrase(const Key& range, const std::optional<Secret>& passphrase) const;

  // Runs `work` under the key's lock, and commits what it appends unless it throws.
  void amend(const std::function<void(const Journal&)>& work) const;

  // Throws Error unless the seed gives the public key. A writer of the store can put a seed of
  // their own there, which signs nothing but would vouch for their entries.
  void check_seed() const;
  bool is_authentic(const LogEntry& entry) const;  // As a Journal says, but with no lock.

 private:
  friend class Key;
  struct Unlocked;
  explicit Session(std::shared_ptr<const Unlocked> unlocked) : unlocked_{std::move(unlocked)} {}
  std::shared_ptr<const Unlocked> unlocked_;
};

struct Recovery {
  std::optional<std::uint64_t> to;  // By default the least that is left; after a reuse, halfway.
  std::optional<std::uint64_t> end;
  bool without_witness;  // The operator answers for `to` and `end`.
  bool moved;            // The operator answers that store and witness are the latest there are.
  bool accept_reuse;
};

struct LogSummary {
  std::uint64_t entries = 0;
  std::uint64_t signatures = 0;
  std::uint64_t pending = 0;  // Reserved, and still to be signed.
};

// One range of one key. The calls that change it return it as it then stands.
class Key {
 public:
  const KeyInfo& info() const { return info_; }  // As it was when this handle was made.
  KeyStatus status() const;
  std::vector<Key> other_ranges() const;  // Of the same key, in this store.

  // Oldest first and in constant memory. Throws where the chain breaks.
  void read_log(const std::function<void(const LogEntry&)>& visit) const;

  // Replays the whole log, and throws unless it explains the key and every reservation.
  LogSummary check_log() const;

  // The body of the last revocation list that the log has under this name. Throws if there is none.
  Bytes last_list(const std::string& issuer) const;

  // Reads the content and makes every check of a request. It spends nothing.
  Order prepare(Request request) const;
  Session unlock(const Passphrase& passphrase) const;

  // The split that Session::split() would finish or deliver again, if it would not make a new one.
  std::optional<Split> earlier_split(const SplitOrder& order) const;

  KeyInfo advance(std::uint64_t to) const;  // Gives up every unused index below `to`.

  // Makes this store the key's one state again, and voids its pending reservations. The range only
  // ever shrinks, to what both the store and the witness allow.
  KeyInfo recover(const Recovery& recovery) const;

  // For good. If the result is also `frozen`, only this copy was retired, and not the witness.
  KeyStatus retire() const;

  // Ties the witness's record to the place where it lies, so that a restore of it is noticed.
  // Returns false where the file system cannot tell.
  bool pin() const;

 private:
  friend class Store;
  friend class Audit;
  friend class Session;
  Key(std::shared_ptr<ConnectionPool> pool, KeyInfo info)
      : pool_{std::move(pool)}, info_{std::move(info)} {}
  std::shared_ptr<ConnectionPool> pool_;
  KeyInfo info_;
};

enum class Finding {
  logged,   // This store recorded this very signature.
  foreign,  // The index lies outside the store's range: split off, or from before an import.
  skipped,  // Not recorded here, and the index has been given up, as after a recovery.
  unknown,  // Not recorded here, and the store could still sign with the index.
  reused    // Another signature has the same index.
};
std::string name_of(Finding finding);

// Both by index. A bare LMS signature has its HSS prefix put back.
using Signatures = std::vector<std::pair<std::uint64_t, Bytes>>;
using Findings = std::vector<std::pair<std::uint64_t, Finding>>;

// Those in `file`, of any format, that verify. Throws if none does.
Signatures verified_signatures(const Source& file, const PublicKey& key,
                               const formats::ContentFile& content);

// Checks published signatures against a key's records and against each other. For one thread.
class Audit {
 public:
  explicit Audit(Key key) : key_{std::move(key)} {}

  Findings examine(const Signatures& signatures);

  // If anything was reused or unknown, freezes the key and throws. A reuse marks every range.
  void conclude() const;

 private:
  Finding classify(std::uint64_t index, ByteView signature);
  void freeze(const Key& range, const std::string& cause) const;

  Key key_;
  std::map<std::uint64_t, Sha256Digest> seen_;
  std::optional<std::uint64_t> reused_;
  std::set<std::uint64_t> unknown_;
};

// As a witness's location: a PostgreSQL store's explicit choice to do without.
inline constexpr std::string_view no_witness = "none";

struct Location {
  std::string store;                   // A path or a PostgreSQL URL.
  std::optional<std::string> witness;  // Likewise, or no_witness.
  bool pin_new_keys = false;
};

struct NewKey {
  std::string name;
  sign::Resources resources;
  std::string file = {};                          // What it is imported from, for the log.
  std::optional<Bytes> expected_public_key = {};  // A key file that it must match.
  bool moved = false;  // The operator answers that a store whose witness has moved is the latest.
};

class Store {
 public:
  static Store open(Location location, Hooks hooks = {});
  static Store open_or_create(Location location, Hooks hooks = {});

  std::string id() const;  // Copies and restores share it.
  Key key(const std::string& name) const;
  std::vector<Key> keys() const;  // By name.

  // Such a file must not be opened again: closing it would drop all of SQLite's locks.
  bool owns_file(const struct stat& file) const;

  // A bundle or another signer's key imports once into a store and all its copies. Only what they
  // share can ensure that: the store's own witness, or else the engine's word that this is the
  // original.
  bool may_import() const;

  void check_new_name(const std::string& name) const;

  // `formats` limits the key for life, unless it is empty.
  Key generate(const NewKey& key, const sign::ParameterSet& parameters,
               const std::vector<std::string>& formats, const NewPassphrase& passphrase) const;

  // Starts `margin` indices after the one that the other signer's file records.
  Key take_over(const NewKey& key, const LegacyKey& old, std::optional<std::uint64_t> margin,
                const std::vector<std::string>& formats, const NewPassphrase& passphrase) const;

  // Checks the bundle's destination, its HMAC and its root.
  Key import(const NewKey& key, ByteView file, const Passphrase& passphrase) const;

 private:
  explicit Store(std::shared_ptr<ConnectionPool> pool) : pool_{std::move(pool)} {}
  std::shared_ptr<ConnectionPool> pool_;
};

// Raised, with a migration, whenever the meaning of anything stored changes.
inline constexpr std::uint64_t store_format = 2;
inline constexpr std::string_view bundle_magic = "hbsign bundle\n";
inline constexpr std::size_t max_bundle_size = 1 << 20;

// What a bundle says of itself, which is not yet authentic. Throws for what is none, or is damaged.
KeyInfo describe_bundle(ByteView bundle);

}  // namespace hbsign::state
