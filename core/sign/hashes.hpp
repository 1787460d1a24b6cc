// The hash functions of all parameter sets, under the names that search jobs give them.
#pragma once

#include <optional>

#include "core/kernels/kernel.hpp"
#include "core/support/stream.hpp"
#include "hbs/hash.h"

namespace hbsign::sign {

struct HashFunction {
  std::string_view name;
  const hbs_hash* table;
  std::optional<kernels::Hash> in_kernels;
  std::size_t state_size;  // Of kernels::HashState::words. The small sponges' are little-endian.
};

// Null if there is none.
const HashFunction* find_hash(std::string_view name);
const HashFunction* find_hash(const hbs_hash* table);

// Hashes whole blocks of `input` into `state`, and leaves what is over in `pending`.
struct Absorbed {
  kernels::HashState state;
  Bytes pending;
};
Absorbed absorb(const HashFunction& hash, const std::function<void(const Sink&)>& input);

// The verifier's form of a state that has `hash.state_size` bytes.
hbs_hash_state resume(const HashFunction& hash, const kernels::HashState& state);

}  // namespace hbsign::sign
