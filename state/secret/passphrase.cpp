#include "state/secret/passphrase.hpp"

#include <algorithm>

#include "core/sign/batches.hpp"
#include "core/support/error.hpp"
#include "state/secret/cipher.hpp"

namespace hbsign::state {
namespace {

static_assert(passphrase_key_size == cipher_key_size);

// An old one of any length still unlocks.
void check_new_passphrase(const Secret& passphrase, const std::string& what) {
  constexpr int least = 8;
  const auto starts_character = [](std::uint8_t byte) { return (byte & 0xc0) != 0x80; };
  if (std::ranges::count_if(passphrase, starts_character) >= least) return;
  throw Error{Failure::usage, what + " needs at least " + std::to_string(least) + " characters",
              "choose a longer one, since whoever has the store can guess at it undisturbed"};
}

Error shared_passphrase(const std::string& one, const std::string& other) {
  return {Failure::usage,
          in_quotes(one) + " and " + in_quotes(other) + " would have the same passphrase",
          "each custodian needs one that nobody else knows; nothing was changed"};
}

// From those who leave too, since they know theirs. Only their keys are known, so the newcomer's
// passphrase is tried under each one's salt.
void check_differs(const CustodianPassphrase& newcomer, const std::vector<PassphraseKey>& others,
                   unsigned threads) {
  std::vector<CustodianPassphrase> tries;
  tries.reserve(others.size());
  for (const Custodian& other : others) tries.push_back({other, newcomer.passphrase});
  const std::vector<PassphraseKey> keys = derive_keys(tries, threads);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    if (keys[at].key != others[at].key) continue;
    if (newcomer.name != others[at].name) throw shared_passphrase(newcomer.name, others[at].name);
    throw Error{Failure::usage,
                "that is the passphrase which " + in_quotes(newcomer.name) + " has now",
                "choose a new one; nothing was changed"};
  }
}

}  // namespace

std::vector<PassphraseKey> derive_keys(const std::vector<CustodianPassphrase>& passphrases,
                                       unsigned threads) {
  constexpr unsigned most_at_once = 4;
  sign::Resources resources;
  resources.threads = std::min(threads, most_at_once);
  std::vector<PassphraseKey> keys(passphrases.size());
  const auto derive = [&](const kernels::Kernel&, std::uint64_t at) {
    const Custodian& custodian = passphrases[at];
    if (!has_usual_cost(custodian.settings)) {
      throw Error{
          Failure::unsafe,
          "custodian " + in_quotes(custodian.name) + " has settings that hbsign never chose",
          "the seal is damaged or forged; no passphrase was used with it"};
    }
    keys[at] = {custodian, scrypt_key(passphrases[at].passphrase, custodian.settings)};
  };
  sign::run_batches(sign::workers(resources), keys.size(), derive, [] { return true; });
  return keys;
}

Lock::Lock(const std::optional<Secret>& new_passphrase) {
  if (!new_passphrase) return;
  check_new_passphrase(*new_passphrase, "a new passphrase");
  const Custodian nameless{"", new_scrypt_settings()};
  keys.push_back({nameless, scrypt_key(*new_passphrase, nameless.settings)});
}

Lock Lock::changed(const CustodyChange& change,
                   const std::function<Secret(const std::string&)>& new_passphrase,
                   unsigned threads) const {
  const Custody wanted = change.applied_to(custody());
  Lock lock;
  lock.quorum = wanted.quorum;
  std::vector<CustodianPassphrase> newcomers;
  for (const Custodian& custodian : wanted.custodians) {
    if (std::ranges::count(change.add, custodian.name) == 0) {
      lock.keys.push_back(*std::ranges::find(keys, custodian.name, &Custodian::name));
      continue;
    }
    const CustodianPassphrase newcomer{custodian, new_passphrase(custodian.name)};
    check_new_passphrase(newcomer.passphrase, "the passphrase of " + in_quotes(custodian.name));
    for (const CustodianPassphrase& other : newcomers) {
      if (other.passphrase == newcomer.passphrase)
        throw shared_passphrase(other.name, newcomer.name);
    }
    if (quorum > 0) check_differs(newcomer, keys, threads);
    newcomers.push_back(newcomer);
  }
  for (PassphraseKey& key : derive_keys(newcomers, threads)) lock.keys.push_back(std::move(key));
  return lock;
}

Custody Lock::custody() const {
  return quorum == 0 ? Custody{} : Custody{{keys.begin(), keys.end()}, quorum};
}

}  // namespace hbsign::state
