// A search job with everything done that does not depend on the counter.
#pragma once

#include <vector>

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

struct SearchPlan {
  // Throws std::invalid_argument unless `job` is well formed.
  explicit SearchPlan(const SearchInput& job);

  const void* tail() const;

  Bytes state;  // Before `head`, as in HashState.
  Bytes head;   // The one or two blocks that hold the counter, padded if they are the last.
  unsigned counter_offset = 0;  // In `head`.

  // The blocks after those, expanded by the hash's family into words of one width or the other.
  std::size_t tail_blocks = 0;
  std::vector<std::uint32_t> narrow_tail;
  std::vector<std::uint64_t> wide_tail;
};

}  // namespace hbsign::kernels
