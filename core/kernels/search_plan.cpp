#include "core/kernels/search_plan.hpp"

#include "core/kernels/blocks.hpp"
#include "core/kernels/lanes/words.hpp"
#include "core/kernels/midstate.hpp"
#include "core/kernels/with_family.hpp"

namespace hbsign::kernels {
namespace {

template <class F>
std::vector<typename F::Word> expand(ByteView blocks) {
  std::vector<typename F::Word> expanded;
  while (!blocks.empty()) {
    typename F::Word block[F::block_words];
    for (auto& word : block) {
      word = Words<F>::read(blocks.data());
      blocks = blocks.subspan(F::word_size);
    }
    expanded.resize(expanded.size() + F::expanded_words);
    F::expand(&expanded[expanded.size() - F::expanded_words], block);
  }
  return expanded;
}

}  // namespace

SearchPlan::SearchPlan(const SearchInput& job) : state{job.midstate.words} {
  validate(job);
  const Hash hash = job.ots.hash;
  const std::size_t block = block_size(hash);
  Bytes padded = job.remaining;
  append_padding(hash, padded, job.midstate.absorbed + job.remaining.size());

  counter_offset = static_cast<unsigned>(job.counter_offset % block);
  const std::size_t head_start = job.counter_offset - counter_offset;
  const std::size_t head_size = counter_offset + counter_size > block ? 2 * block : block;
  absorb_blocks(hash, state.data(), ByteView{padded}.first(head_start));
  head = to_bytes(ByteView{padded}.subspan(head_start, head_size));

  const ByteView rest = ByteView{padded}.subspan(head_start + head_size);
  tail_blocks = rest.size() / block;
  with_family(hash, [&]<class F>(F) {
    if constexpr (F::word_size == 4) {
      narrow_tail = expand<F>(rest);
    } else {
      wide_tail = expand<F>(rest);
    }
  });
}

const void* SearchPlan::tail() const {
  if (wide_tail.empty()) return narrow_tail.data();
  return wide_tail.data();
}

}  // namespace hbsign::kernels
