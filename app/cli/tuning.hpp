// The tuning options of `sign`, and the search that they ask for, here or on other machines.
#pragma once

#include "app/cli/command.hpp"
#include "state/signing/key_store.hpp"

namespace hbsign::app {

inline constexpr unsigned max_tune = 63;

struct Tuning {
  CounterPlace place;
  std::uint64_t trials;           // Counters 0 to trials - 1.
  std::optional<double> seconds;  // --tune-time: stop when they are up.
  bool accept_best;               // Settle for what has been searched so far.
  std::vector<std::string> results;
};

std::vector<Option> tuning_options();

// Nothing for an untuned call. Throws Error for options that do not fit together.
std::optional<Tuning> tuning_from(const Arguments& arguments);

// Throws Error unless the randomizer of this key can be tuned for this message.
void check_randomizer_fits(const sign::ParameterSet& parameters, const Message& message);

// Finds the winner of `job`, resuming from the store's checkpoint and keeping that up to date.
// Throws Error if it is interrupted and the user does not take the best so far.
sign::Binding find_winner(const Tuning& tuning, const sign::SearchJob& job, state::KeyStore& keys,
                          sign::SignatureIndex index, const sign::Resources& resources);

}  // namespace hbsign::app
