#include "app/server/keyring.hpp"

#include <algorithm>

#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/server/policy_checks.hpp"

namespace hbsign::app::service {
namespace {

void check_served_key(const state::KeyInfo& key, const KeySettings& settings) {
  const std::string name = "key " + in_quotes(key.name);
  if (settings.fingerprint && *settings.fingerprint != key.fingerprint()) {
    throw Error{Failure::usage, name + " does not have the fingerprint that the policy gives",
                "check --store, and whether someone has put another key in its place"};
  }
  if (key.sealed == false) warn(name + " is not sealed, so whoever reads the store can sign");
  if (!key.witnessed) warn(name + " has no witness, so a restored store would reuse its indices");
  if (!settings.fingerprint) {
    warn(name + " has no fingerprint in the policy, so whoever writes the store can replace it; " +
         "it is now " + key.fingerprint());
  }
}

// Approvals carry a MAC under the seed.
bool needs_seed(const Policy& policy, const std::string& key) {
  return std::ranges::any_of(policy.grants, [&](const Grant& grant) {
    return grant.may(Right::sign, key) || grant.may(Right::approve, key);
  });
}

state::Session unlock_from(const std::string& passphrase_file, const state::Key& key) {
  Arguments own;
  own.set(usual_source.option, {passphrase_file});
  return unlock(own, key);
}

// The usual passphrase can be read only once, so the first key leaves it in `usual` for the others.
state::Session unlock_as_usual(const Arguments& arguments, const state::Key& key,
                               std::optional<Secret>& usual) {
  if (usual) return key.unlock([&] { return *usual; });
  std::optional<state::Session> session;
  with_passphrase(arguments, key.info().name, [&](const state::Credentials& given) {
    session = key.unlock([&] { return usual.emplace(given.passphrase()); });
  });
  return session.value();
}

void probe_gpu(const ServedKey& served) try {
  *served.uses_gpu = true;
  sign::Resources resources;
  resources.device = sign::Device::cuda;
  sign::check_device(resources, served.key.info().parameters);
} catch (const Error& error) {
  served.give_up_gpu(error);
}

Secret no_passphrase_now() {
  throw Error{Failure::passphrase, "a key that is new to the policy needs a passphrase",
              "give it a \"passphrase_file\", or restart the service"};
}

}  // namespace

void ServedKey::give_up_gpu(const Error& cause) const {
  if (!uses_gpu->exchange(false)) return;
  warn("key " + in_quotes(key.info().name) + " uses the CPU until the next start: " + cause.what());
}

std::shared_ptr<const Keyring> load_keyring(const Arguments& arguments, const state::Store& store,
                                            const Keyring* before) {
  Keyring keyring{std::make_shared<Policy>(read_policy(arguments.required("--policy"))), {}};
  std::optional<Secret> usual;
  for (const auto& entry : keyring.policy->keys) {
    const std::string& name = entry.first;
    const bool known = before != nullptr && before->keys.contains(name);
    ServedKey served = known ? before->keys.at(name) : ServedKey{store.key(name), std::nullopt};
    check_allowed(arguments, served.key.info().parameters);
    check_served_key(served.key.info(), entry.second);
    check_stand_ins(*keyring.policy, served.key.info());
    if (arguments.text("--device") == "cuda" && !known) probe_gpu(served);

    if (!served.session && needs_seed(*keyring.policy, name)) {
      served.session = entry.second.passphrase_file
                           ? unlock_from(*entry.second.passphrase_file, served.key)
                       : before == nullptr ? unlock_as_usual(arguments, served.key, usual)
                                           : served.key.unlock(no_passphrase_now);
    }
    keyring.keys.emplace(name, std::move(served));
  }
  return std::make_shared<Keyring>(std::move(keyring));
}

}  // namespace hbsign::app::service
