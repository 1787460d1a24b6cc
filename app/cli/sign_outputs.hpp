// The files that a call of `sign` writes.
#pragma once

#include "app/cli/output_files.hpp"
#include "app/client/signer.hpp"

namespace hbsign::app {

// Where one item's signature goes.
struct ItemOutputs {
  Output signature;
  std::optional<Output> tuned_file;  // The content with its counter, if that is a file of its own.
  std::string signed_file;           // What `verify` is given.
};

struct SignOutputs {
  // Throws Error if one cannot be written, or is also an input or another output.
  SignOutputs(const Arguments& arguments, const state::Request& request);

  // Throws Error if a file is in the way that no earlier try of this order has written.
  void refuse_strangers(Signer& signer, state::Order& order) const;

  OutputFiles files;
  std::vector<ItemOutputs> items;
  std::optional<Output> job;
};

}  // namespace hbsign::app
