// What the service is given by the program that runs it.
#pragma once

#include "app/server/policy.hpp"
#include "state/library.hpp"

namespace hbsign::app::server {

// The functions are called at the start and at each reload, and throw Error.
struct ServiceSettings {
  state::Store store;
  sign::Resources resources;
  Hooks hooks;
  std::string policy_file;
  bool is_on_loopback;
  ReadFile read_file;
  std::function<void(const state::KeyInfo&)> check_key;
  std::function<state::Session(const state::Key&, const KeySettings&)> unlock;
};

}  // namespace hbsign::app::server
