// The search for one reserved index, here or on other machines.
#pragma once

#include "state/store/connection.hpp"

namespace hbsign::state {

// Its checkpoints decide nothing about an index, so they are neither logged nor witnessed.
struct Search {
  ConnectionPool& pool;
  std::uint64_t key_id;
  std::uint64_t index;
  const sign::SearchJob& job;

  // Resumes from the store's checkpoint and keeps that up to date. Throws Error if the search is
  // stopped and the caller does not settle for the best so far.
  sign::Binding find_winner(const Tuning& tuning, const Context& context) const;
};

}  // namespace hbsign::state
