// What makes a key's signatures: a seed in memory, or a token.
#pragma once

#include <map>

#include "core/sign/signer.hpp"
#include "core/support/error.hpp"

namespace hbsign::state {

using Links = std::map<sign::TreeId, Bytes>;  // Upper-level signatures, by the tree that they sign.

// A key that chooses its own indices may have spent one, and has no signature to show for it.
struct AnswerLost : Error {
  explicit AnswerLost(const Error& error) : Error{error} {}
};

class SigningKey {
 public:
  virtual ~SigningKey() = default;

  // If it does, a reservation stands only for a logged intent: see state/protocol/intents.hpp.
  virtual bool chooses_index() const { return false; }

  // The index that such a key will choose next, if it can tell without signing.
  virtual std::optional<std::uint64_t> next_index() const { return std::nullopt; }

  // The result has passed the verifier. Any number of threads may call this at once.
  virtual sign::Signature sign(sign::Reservation reservation, const Message& message,
                               const sign::Resources& resources) const = 0;

  // `index` has signed, and the range ends at `end`. This may start, on a thread of its own, the
  // work that later indices will need.
  virtual void work_ahead(std::uint64_t /*index*/, std::uint64_t /*end*/,
                          const sign::Resources& /*resources*/) const {}

  // The search that tunes the signature at `index`. Throws Error if this key cannot be tuned.
  virtual sign::SearchJob search_job(std::uint64_t index, const Message& message,
                                     std::uint64_t trials,
                                     const sign::Resources& resources) const = 0;

  // The links that the range from `first` to `end` shares with its neighbours, once it is split
  // off. Throws Error if this key cannot be split.
  virtual Links shared_links(std::uint64_t first, std::uint64_t end,
                             const sign::Resources& resources) const = 0;

  // Throws Error unless it signs for the public key. It spends no index to find that out.
  virtual void check() const = 0;
};

}  // namespace hbsign::state
