#include "app/server/keyring.hpp"

#include "app/server/issuing.hpp"
#include "app/server/policy_checks.hpp"

namespace hbsign::app::server {
namespace {

void check_served_key(const state::KeyInfo& key, const KeySettings& settings, const Hooks& hooks) {
  const auto warn = [&](const std::string& text) { hooks.log(Level::warning, text); };
  const std::string name = "key " + in_quotes(key.name);
  if (settings.fingerprint && *settings.fingerprint != key.fingerprint()) {
    throw Error{Failure::usage, name + " does not have the fingerprint that the policy gives",
                "check --store, and whether someone has put another key in its place"};
  }
  if (key.sealed == false) warn(name + " is not sealed, so whoever reads the store can sign");
  if (key.custody.quorum > 0 && settings.passphrase_file)
    warn(name + " has custodians, so its \"passphrase_file\" is not read");
  if (!key.witnessed) warn(name + " has no witness, so a restored store would reuse its indices");
  if (!settings.fingerprint) {
    warn(name + " has no fingerprint in the policy, so whoever writes the store can replace it; " +
         "it is now " + key.fingerprint());
  }
}

// Approvals carry a MAC under the seed.
bool needs_seed(const Policy& policy, const std::string& key) {
  return std::ranges::any_of(policy.grants, [&](const Grant& grant) {
    return grant.may(Right::sign, key) || grant.may(Right::issue, key) ||
           grant.may(Right::approve, key);
  });
}

// A service that others reach is a server, and servers get snapshots. One that is restored takes a
// witness on the same disk back with the store.
void check_witness(ServedKey& served) {
  served.has_remote_witness = served.has_remote_witness || served.key.status().has_remote_witness;
  if (served.has_remote_witness) return;
  throw Error{Failure::usage,
              "key " + in_quotes(served.key.info().name) +
                  " has no witness on another machine, so a restored snapshot of this one would "
                  "reuse its indices",
              "move it to a bucket or a PostgreSQL server with \"hbsign key witness NAME --to "
              "LOCATION\"; if this machine is never restored, give the key \"local_witness\": true "
              "in the policy's \"keys\""};
}

void probe_gpu(const ServedKey& served, const ServiceSettings& settings) try {
  *served.uses_gpu = settings.resources.device == sign::Device::cuda;
  if (*served.uses_gpu) sign::check_device(settings.resources, served.key.info().parameters);
} catch (const Error& error) {
  served.give_up_gpu(error, settings.hooks);
}

}  // namespace

std::string ServedKey::state_of(const state::KeyStatus& status) const {
  return status.state() == "active" && unlocking->is_locked() ? "locked" : status.state();
}

void ServedKey::give_up_gpu(const Error& cause, const Hooks& hooks) const {
  if (!uses_gpu->exchange(false)) return;
  hooks.log(Level::warning, "key " + in_quotes(key.info().name) +
                                " uses the CPU until the next start: " + cause.what());
}

std::shared_ptr<const Keyring> load_keyring(const ServiceSettings& settings,
                                            const Keyring& before) {
  Keyring keyring{std::make_shared<Policy>(read_policy(settings.policy_file, settings.read_file)),
                  {}};
  keyring.notifier = before.notifier ? before.notifier : std::make_shared<Notifier>(settings.hooks);
  for (const auto& [name, key_settings] : keyring.policy->keys) {
    const bool known = before.keys.contains(name);
    ServedKey served = known ? before.keys.at(name) : ServedKey{settings.store.key(name)};
    settings.check_key(served.key.info());
    check_served_key(served.key.info(), key_settings, settings.hooks);
    if (!settings.is_on_loopback && !key_settings.local_witness) check_witness(served);
    check_stand_ins(*keyring.policy, served.key.info());
    check_issuing_grants(*keyring.policy, served.key.info());
    if (!known) probe_gpu(served, settings);
    if (served.unlocking->is_locked()) {
      settings.hooks.log(Level::note, "key " + in_quotes(name) + " is locked, and waits for " +
                                          served.key.info().custody.in_words());
    } else if (!served.unlocking->is_open() && needs_seed(*keyring.policy, name)) {
      served.unlocking->open(settings.unlock(served.key, key_settings));
    }
    keyring.keys.emplace(name, std::move(served));
  }
  return std::make_shared<Keyring>(std::move(keyring));
}

}  // namespace hbsign::app::server
