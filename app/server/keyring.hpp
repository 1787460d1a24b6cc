// A policy with the keys that it names, unlocked.
#pragma once

#include <atomic>

#include "app/server/notifier.hpp"
#include "app/server/settings.hpp"
#include "app/server/unlocking.hpp"
#include "state/protocol/gate.hpp"

namespace hbsign::app::server {

struct ServedKey {
  state::Key key;
  std::shared_ptr<Unlocking> unlocking = std::make_shared<Unlocking>(key);
  state::Gate gate = {};
  bool has_remote_witness = false;  // Once that is known, so that a reload need not ask.

  // Until the probe at the start fails, or a card does.
  std::shared_ptr<std::atomic<bool>> uses_gpu = std::make_shared<std::atomic<bool>>(false);
  void give_up_gpu(const Error& cause, const Hooks& hooks) const;

  std::string state_of(const state::KeyStatus& status) const;  // "locked" goes before "active".
};

struct Keyring {
  std::shared_ptr<const Policy> policy;
  std::map<std::string, ServedKey> keys;
  std::shared_ptr<Notifier> notifier = nullptr;  // One outlasts all reloads.
};

// Reads the policy, and unlocks those of its keys that `before` has not, unless they have
// custodians or grants only read about them. Throws Error.
std::shared_ptr<const Keyring> load_keyring(const ServiceSettings& settings, const Keyring& before);

}  // namespace hbsign::app::server
