// A policy with the keys that it names, unlocked.
#pragma once

#include "app/cli/command.hpp"
#include "app/server/policy.hpp"
#include "state/protocol/gate.hpp"

namespace hbsign::app::service {

struct ServedKey {
  state::Key key;
  std::optional<state::Session> session;  // Unless grants only read about it.
  state::Gate gate = {};
};

struct Keyring {
  std::shared_ptr<const Policy> policy;
  std::map<std::string, ServedKey> keys;
};

// Reads --policy, and unlocks those of its keys that `before` has not. Throws Error.
std::shared_ptr<const Keyring> load_keyring(const Arguments& arguments, const state::Store& store,
                                            const Keyring* before);

}  // namespace hbsign::app::service
