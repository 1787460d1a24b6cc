// The files that a call of `sign` writes, which are all checked before an index is spent.
#pragma once

#include <set>

#include "app/cli/output.hpp"
#include "app/client/signer.hpp"

namespace hbsign::app {

// Where one item's signature goes.
struct ItemOutputs {
  Output signature;
  std::optional<Output> tuned_file;  // The content with its counter, if that is a file of its own.
  std::string signed_file;           // What `verify` is given.
};

class SignOutputs {
 public:
  // Throws Error if one cannot be written, or is also an input or another output.
  SignOutputs(const Arguments& arguments, const state::Request& request);

  // Throws Error if a file is in the way that no earlier try of this order has written.
  void refuse_strangers(Signer& signer, state::Order& order) const;

  std::vector<ItemOutputs> items;
  std::optional<Output> job;

 private:
  std::set<std::string> in_the_way_;  // The paths that existed at the start.
};

// Throws Error if a file is in the way, unless this is its hash.
void refuse_stranger(const Output& output, const Bytes& sha256);

}  // namespace hbsign::app
