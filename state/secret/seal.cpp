#include "state/secret/seal.hpp"

#include <algorithm>

#include "core/sign/private_key.hpp"
#include "state/secret/cipher.hpp"
#include "state/secret/custodian_slot.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

// A seal's first byte. Only the last is written; the others are those of store formats 1 and 2.
enum Layout : std::uint8_t { bare_seed = 0, without_terms = 1, with_terms = 2, with_slots = 3 };

constexpr const char* open_slot = "none";
constexpr const char* passphrase_slot = "passphrase";
constexpr const char* custodians_slot = "custodians";
constexpr const char* hsm_slot = "hsm";
constexpr const char* hsm_signs = "hsm";

struct Slot {
  std::string type;
  Bytes body;
};

struct Seal {
  std::string signer;  // What signs.
  Bytes terms;
  std::vector<Slot> slots;

  // The size of the key for MACs in one byte, that key, the seed, and each custodian's key. For a
  // key in an HSM, only the key for MACs.
  Bytes box = {};

  Cells header() const {
    Cells cells{signer, terms};
    for (const Slot& slot : slots) cells.insert(cells.end(), {slot.type, slot.body});
    return cells;
  }

  // The box vouches for every slot, so none can be added or changed without the data key.
  Bytes associated(const KeyInfo& key) const {
    return encode({encode(header()), key.parameters.name(), key.public_key.bytes});
  }

  Bytes closed(const Secret& data_key, const KeyInfo& key, const Secret& clear) const {
    Cells cells = header();
    cells.emplace_back(encrypt(data_key, associated(key), clear));
    return concat({Bytes{with_slots}, encode(cells)});
  }
};

std::optional<Seal> read_seal(ByteView sealed) {
  const auto cells = !sealed.empty() && sealed[0] == with_slots ? decode(sealed.subspan(1))
                                                                : std::optional<Cells>{};
  if (!cells || cells->size() < 5 || cells->size() % 2 == 0) return std::nullopt;
  try {
    Seal read{std::get<std::string>(cells->at(0)), std::get<Bytes>(cells->at(1)), {}};
    for (std::size_t at = 2; at + 1 < cells->size(); at += 2) {
      read.slots.push_back(
          {std::get<std::string>(cells->at(at)), std::get<Bytes>(cells->at(at + 1))});
    }
    read.box = std::get<Bytes>(cells->back());
    return read;
  } catch (const std::bad_variant_access&) {
    return std::nullopt;
  }
}

Bytes terms_of(const KeyInfo& range) {
  return hash_cells("hbsign terms",
                    {join_formats(range.formats), range.range_id, std::uint64_t{range.witnessed}});
}

std::optional<CustodianSlot> custodians_in(ByteView sealed_seed) {
  const std::optional<Seal> sealed = read_seal(sealed_seed);
  if (!sealed || sealed->slots.front().type != custodians_slot) return std::nullopt;
  return CustodianSlot::read(sealed->slots.front().body);
}

Slot new_slot(const Secret& data_key, const Lock& lock) {
  if (lock.is_open()) return {open_slot, to_bytes(data_key)};
  if (lock.quorum > 0) return {custodians_slot, CustodianSlot::make(data_key, lock).body()};
  const PassphraseKey& only = lock.keys.front();
  return {passphrase_slot, concat({only.settings, encrypt(only.key, {}, data_key)})};
}

// What came out of a slot, and what opened it.
struct Opened {
  Secret content;
  Lock lock = {};
  std::vector<std::string> custodians = {};
};

Opened open_with_passphrase(const KeyInfo& key, const Credentials& credentials, ByteView settings,
                            ByteView associated, ByteView box) {
  if (!credentials.passphrase) {
    throw Error{Failure::passphrase, "key " + in_quotes(key.name) + " needs a passphrase",
                "give --passphrase-file or set HBSIGN_PASSPHRASE"};
  }
  const Custodian nameless{"", to_bytes(settings.first(scrypt_settings_size))};
  Lock lock;
  lock.keys.push_back({nameless, scrypt_key(credentials.passphrase(), settings)});
  if (auto clear = decrypt(lock.keys.front().key, associated, box)) return {*clear, lock};
  throw Error{Failure::passphrase, "wrong passphrase for key " + in_quotes(key.name),
              "check --passphrase-file or HBSIGN_PASSPHRASE; nothing was spent",
              Reason::wrong_passphrase};
}

// The lock that this gives has yet to get its keys, which are in the box.
Opened open_with_custodians(const KeyInfo& key, const Credentials& credentials, ByteView body) {
  const std::optional<CustodianSlot> slot = CustodianSlot::read(body);
  if (!slot) throw damaged("a sealed seed");
  std::vector<PassphraseKey> present;
  if (credentials.custodians) present = credentials.custodians(slot->custody);
  Opened opened{slot->data_key(key.name, present)};
  opened.lock.quorum = slot->custody.quorum;
  for (const Custodian& one : slot->custody.custodians) opened.lock.keys.push_back({one, {}});
  for (const PassphraseKey& one : present) opened.custodians.push_back(one.name);
  return opened;
}

Opened data_key_of(const Seal& sealed, const KeyInfo& key, const Credentials& credentials) {
  const auto& [type, body] = sealed.slots.front();
  if (sealed.signer == seed_signs) {
    if (type == open_slot) return {Secret{body.begin(), body.end()}};
    if (type == custodians_slot) return open_with_custodians(key, credentials, body);
    if (type == passphrase_slot) {
      check_scrypt_settings(body);
      return open_with_passphrase(key, credentials, body, {},
                                  ByteView{body}.subspan(scrypt_settings_size));
    }
  }
  throw Error{Failure::unsafe, "key " + in_quotes(key.name) + " was sealed by a newer hbsign",
              "upgrade hbsign"};
}

// Before format 3, the layout's byte was followed by the seed, or else by scrypt's settings, a
// nonce, the terms if there were any, the encrypted seed and a tag.
constexpr std::size_t old_nonce_at = 1 + scrypt_settings_size;
constexpr std::size_t old_terms_at = old_nonce_at + nonce_size;
constexpr std::size_t terms_size = 32;

Opened seed_of_old_seal(const KeyRecord& key, const Credentials& credentials) {
  const ByteView sealed = key.sealed_seed;
  if (sealed[0] == bare_seed) return {Secret{sealed.begin() + 1, sealed.end()}};
  const std::size_t header_size = old_terms_at + (sealed[0] == with_terms ? terms_size : 0);
  if (sealed[0] > with_terms || sealed.size() <= header_size) throw damaged("a sealed seed");
  check_scrypt_settings(sealed.subspan(1));
  const Bytes box = concat({sealed.subspan(old_nonce_at, nonce_size), sealed.subspan(header_size)});
  const Bytes associated =
      encode({to_bytes(sealed.first(header_size)), key.parameters.name(), key.public_key.bytes});
  return open_with_passphrase(key, credentials, sealed.subspan(1), associated, box);
}

// Removes the last `size` bytes, and gives them.
Secret take_last(Secret& bytes, std::size_t size) {
  if (size >= bytes.size()) throw damaged("a sealed seed");
  Secret last(bytes.end() - static_cast<std::ptrdiff_t>(size), bytes.end());
  bytes.resize(bytes.size() - size);
  return last;
}

KeySecrets secrets_of(const KeyRecord& key, const Credentials& credentials) {
  const std::optional<Seal> sealed = read_seal(key.sealed_seed);
  if (!sealed) {
    const Opened seed = seed_of_old_seal(key, credentials);
    return {seed.content, MacKey{seed.content}, seed_signs, seed.lock};
  }
  Opened slot = data_key_of(*sealed, key, credentials);
  std::optional<Secret> clear = decrypt(slot.content, sealed->associated(key), sealed->box);
  if (!clear) throw damaged("a sealed seed");
  for (std::size_t left = slot.lock.custody().custodians.size(); left > 0; --left)
    slot.lock.keys[left - 1].key = take_last(*clear, cipher_key_size);
  const Secret seed = take_last(*clear, clear->size() - 1 - clear->front());
  return {seed, MacKey{take_last(*clear, clear->front())}, sealed->signer, slot.lock,
          slot.custodians};
}

}  // namespace

Bytes seal(const KeySecrets& secrets, const KeyInfo& range) {
  const Secret data_key = random_secret(cipher_key_size);
  const Seal made{secrets.signer, terms_of(range), {new_slot(data_key, secrets.lock)}};
  Secret clear = secrets.mac.bytes();
  clear.insert(clear.begin(), static_cast<std::uint8_t>(clear.size()));
  clear.insert(clear.end(), secrets.seed.begin(), secrets.seed.end());
  if (secrets.lock.quorum > 0) {
    for (const PassphraseKey& custodian : secrets.lock.keys)
      clear.insert(clear.end(), custodian.key.begin(), custodian.key.end());
  }
  return made.closed(data_key, range, clear);
}

Bytes seal_in_hsm(const HsmSlot& slot, const Secret& data_key, const KeyInfo& range,
                  const MacKey& mac) {
  const Slot only{hsm_slot, encode({slot.uri, std::uint64_t{slot.counts}})};
  return Seal{hsm_signs, terms_of(range), {only}}.closed(data_key, range, mac.bytes());
}

KeySecrets unseal_in_hsm(const KeyRecord& key, const std::vector<Secret>& data_keys) {
  const Seal sealed = read_seal(key.sealed_seed).value_or(Seal{});
  for (const Secret& data_key : data_keys) {
    if (std::optional<Secret> clear = decrypt(data_key, sealed.associated(key), sealed.box))
      return {{}, MacKey{std::move(*clear)}, hsm_signs};
  }
  throw damaged("the seal of a key in an HSM");
}

std::optional<HsmSlot> hsm_slot_of(ByteView sealed_seed) {
  const std::optional<Seal> sealed = read_seal(sealed_seed);
  if (!sealed || sealed->signer != hsm_signs || sealed->slots.front().type != hsm_slot)
    return std::nullopt;
  const Cells cells = decode(sealed->slots.front().body).value_or(Cells{});
  const auto* const uri = cells.size() == 2 ? std::get_if<std::string>(&cells[0]) : nullptr;
  if (uri == nullptr) return std::nullopt;
  return HsmSlot{*uri, cells[1] == Cell{std::uint64_t{1}}};
}

KeySecrets unseal(const KeyRecord& key, const Credentials& credentials) {
  if (key.sealed_seed.empty()) throw damaged("a sealed seed");
  KeySecrets secrets = secrets_of(key, credentials);
  if (secrets.seed.size() != sign::seed_size(key.parameters)) throw damaged("a sealed seed");
  return secrets;
}

void check_custodian(const KeyRecord& key, const PassphraseKey& present) {
  custodians_in(key.sealed_seed).value_or(CustodianSlot{}).share_of(key.name, present);
}

Custody custody_of(ByteView sealed_seed) {
  return custodians_in(sealed_seed).value_or(CustodianSlot{}).custody;
}

bool needs_passphrase(ByteView sealed_seed) {
  if (const auto sealed = read_seal(sealed_seed)) return sealed->slots.front().type != open_slot;
  return sealed_seed.empty() || sealed_seed[0] != bare_seed;
}

// Such a seal has a random data key in it, so its hash says nothing of the seed.
Bytes digest_of_seal(ByteView sealed_seed) {
  if (format_of_seal(sealed_seed) < with_slots) return {};
  Bytes digest = hash_cells("hbsign seal", {to_bytes(sealed_seed)});
  digest.resize(16);
  return digest;
}

std::uint64_t format_of_seal(ByteView sealed_seed) {
  return sealed_seed.empty() ? 1 : std::max<std::uint64_t>(sealed_seed[0], 1);
}

void check_terms(const KeyRecord& key) {
  const ByteView sealed = key.sealed_seed;
  if (sealed.empty()) throw seeds_hidden();
  if (sealed[0] < with_terms) return;
  Bytes terms;
  if (const std::optional<Seal> slotted = read_seal(sealed)) {
    terms = slotted->terms;
  } else if (sealed.size() >= old_terms_at + terms_size) {
    terms = to_bytes(sealed.subspan(old_terms_at, terms_size));
  }
  if (terms != terms_of(key))
    throw damaged("what the key was sealed with, its formats, range or witness,");
}

Error seeds_hidden() {
  return {Failure::usage, "this database user may not read the keys' seeds",
          "connect as the user that signs"};
}

}  // namespace hbsign::state
