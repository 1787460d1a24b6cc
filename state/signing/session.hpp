// What a session holds.
#pragma once

#include "state/keys/key_record.hpp"
#include "state/library.hpp"

namespace hbsign::state {

struct Session::Unlocked {
  Key key;
  sign::PrivateKey secret;
  Bytes sealed_seed;  // What `secret` came out of.
};

}  // namespace hbsign::state
