#include "core/kernels/midstate.hpp"

#include <algorithm>
#include <utility>

#include "core/kernels/blocks.hpp"
#include "core/kernels/contracts.hpp"
#include "core/kernels/lanes/winternitz.hpp"

namespace hbsign::kernels {
namespace {

void check_state(Hash hash, const HashState& state) {
  require(state.words.size() == state_size(hash), "the midstate has the wrong size for its hash");
  require(state.absorbed % block_size(hash) == 0, "the midstate is not at the end of a block");
  // SHA-256 counts bits in 64.
  require(state.absorbed < std::uint64_t{1} << 60, "the message is too long");
}

}  // namespace

Midstate::Midstate(Hash hash) : hash_{hash}, state_{Bytes(state_size(hash))} {
  start_state(hash, state_.words.data());
}

Midstate::Midstate(Hash hash, HashState state) : hash_{hash}, state_{std::move(state)} {
  check_state(hash, state_);
}

void Midstate::update(ByteView bytes) {
  const std::size_t block = block_size(hash_);
  const auto absorb = [&](ByteView blocks) {
    absorb_blocks(hash_, state_.words.data(), blocks);
    state_.absorbed += blocks.size();
  };
  if (!pending_.empty()) {
    const std::size_t taken = std::min(block - pending_.size(), bytes.size());
    append(pending_, bytes.first(taken));
    if (pending_.size() < block) return;
    absorb(pending_);
    bytes = bytes.subspan(taken);
  }
  const std::size_t whole = bytes.size() / block * block;
  if (whole != 0) absorb(bytes.first(whole));
  pending_ = to_bytes(bytes.subspan(whole));
}

Bytes Midstate::digest(std::size_t size) const {
  require(size <= (hash_ == Hash::sha256 ? 32 : 64), "the digest is not that long");
  Bytes words = state_.words, last = pending_;
  append_padding(hash_, last, state_.absorbed + pending_.size());
  absorb_blocks(hash_, words.data(), last);
  words.resize(size);
  return words;
}

Sha256Digest Midstate::sha256() const {
  require(hash_ == Hash::sha256, "the hash is not SHA-256");
  Sha256Digest whole;
  std::ranges::copy(digest(whole.size()), whole.begin());
  return whole;
}

SearchInput make_job(const OtsParams& ots, const Midstate& prefix, ByteView suffix) {
  SearchInput job{ots, prefix.state(), to_bytes(prefix.pending()), prefix.pending().size()};
  job.remaining.resize(job.counter_offset + counter_size);
  append(job.remaining, suffix);
  validate(job);
  return job;
}

void validate(const SearchInput& job) {
  require(is_standard(job.ots), "no parameter set has this hash, n and digit width");
  check_state(job.ots.hash, job.midstate);
  require(job.remaining.size() >= counter_size &&
              job.counter_offset <= job.remaining.size() - counter_size,
          "the counter lies outside the remaining bytes");
}

Bytes trial_digest(const SearchInput& job, std::uint64_t counter) {
  validate(job);
  const ByteView remaining = job.remaining;
  Bytes middle;
  append_big_endian(middle, counter, counter_size);
  Midstate hash{job.ots.hash, job.midstate};
  hash.update(remaining.first(job.counter_offset));
  hash.update(middle);
  hash.update(remaining.subspan(job.counter_offset + counter_size));
  return hash.digest(job.ots.n);
}

Trial run_trial(const SearchInput& job, std::uint64_t counter) {
  const Bytes digest = trial_digest(job, counter);
  const Winternitz winternitz{job.ots.n, job.ots.digit_bits};
  unsigned checksum = winternitz.largest_checksum;
  for (const unsigned byte : digest) {
    for (unsigned bit = 0; bit < 8; bit += winternitz.digit_bits) {
      checksum -= byte >> bit & winternitz.last_digit;
    }
  }
  return {winternitz.chain_steps(checksum), counter};
}

}  // namespace hbsign::kernels
