// What a session holds.
#pragma once

#include "state/library.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

struct Session::Unlocked {
  Key key;
  sign::PrivateKey secret;
  Bytes sealed_seed;  // What `secret` came out of.
};

}  // namespace hbsign::state
