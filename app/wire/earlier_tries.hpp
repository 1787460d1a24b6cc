// What earlier tries of a request have left, told by hashes, since only signing releases a
// signature.
#pragma once

#include "state/protocol/request.hpp"

namespace hbsign::app {

// Both are empty for an item that is not signed.
struct OutputHashes {
  Bytes output;
  Bytes message;  // Only if it was tuned.
};

struct EarlierTries {
  bool reserved = false;
  std::vector<OutputHashes> items = {};  // One for each, if it is reserved.
};

OutputHashes earlier_hashes(const state::Order& order, std::size_t item);
Bytes sha256_of(const Stream& stream);

}  // namespace hbsign::app
