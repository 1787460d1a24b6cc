// Absorbs a message once, so that every trial of a search restarts from where the counter begins.
#pragma once

#include "core/kernels/kernel.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::kernels {

// Bytes in a block of SHA-2, or the rate of SHAKE.
std::size_t block_size(Hash hash);

// A hash in progress whose state can be read. As fast as libcrypto on long input.
class Midstate {
 public:
  explicit Midstate(Hash hash);

  // Resumes from a stored state. Throws std::invalid_argument if `hash` has no such state.
  Midstate(Hash hash, HashState state);

  void update(ByteView bytes);

  // The state after the last whole block, and the bytes that have come since.
  const HashState& state() const { return state_; }
  ByteView pending() const { return pending_; }

  // The first `size` bytes of the digest of everything so far; at most 32 for SHA-256, else 64.
  Bytes digest(std::size_t size) const;
  Sha256Digest sha256() const;  // The same, for a hash that is SHA-256.

 private:
  friend class SideBySide;

  Hash hash_;
  HashState state_;
  Bytes pending_;
};

// The job for messages made of what `prefix` has absorbed, then the counter, then `suffix`.
SearchInput make_job(const OtsParams& ots, const Midstate& prefix, ByteView suffix);

// Throws std::invalid_argument, saying why, unless `job` is well formed. search() calls it too.
void validate(const SearchInput& job);

// One trial, computed without lanes or shortcuts: its n-byte digest, and what that costs.
Bytes trial_digest(const SearchInput& job, std::uint64_t counter);
Trial run_trial(const SearchInput& job, std::uint64_t counter);

}  // namespace hbsign::kernels
