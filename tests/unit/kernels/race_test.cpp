#include <map>

#include "core/kernels/midstate.hpp"
#include "core/kernels/raced_kernel.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

// Answers every search and every call for leaves with its own number.
struct NumberedKernel final : Kernel {
  std::uint8_t number;

  explicit NumberedKernel(std::uint8_t given) : number{given} {}
  std::string_view name() const override { return "numbered"; }
  bool leaves(const TreeView&, std::uint32_t, std::span<std::uint8_t> out) const override {
    out[0] = number;
    return true;
  }
  bool parents(const TreeView&, unsigned, std::uint32_t, ByteView,
               std::span<std::uint8_t>) const override {
    return false;
  }
  bool chains(const TreeView&, std::uint32_t, ByteView, std::span<std::uint8_t>) const override {
    return false;
  }
  std::optional<Trial> search(const SearchInput&, CounterRange) const override {
    return Trial{0, number};
  }
};

SearchInput job_after(std::size_t before, std::size_t after = 0, Hash hash = Hash::sha256) {
  Midstate prefix{hash};
  prefix.update(pattern(before, 31));
  return make_job({hash, 32, 4}, prefix, pattern(after, 32));
}

TEST_CASE("each kind of job goes to the kernel that was faster at it", "[kernels]") {
  const NumberedKernel usual{1}, rival{2};
  // The rival's time by the counter's offset: clearly faster, about the same, and clearly faster.
  const std::map<std::size_t, double> times{{0, 0.8}, {47, 0.98}, {54, 0.5}};
  int turns = 0;
  const RacedKernel raced{usual, rival, [&](const Kernel& kernel, const SearchInput& job) {
                            if (++turns % 8 == 1) return 100.0;  // Interrupted.
                            return &kernel == &usual ? 1 : times.at(job.counter_offset);
                          }};
  const auto searcher = [&](const SearchInput& job) {
    return raced.search(job, {0, 1}).value_or(Trial{}).counter;
  };
  CHECK(searcher(job_after(47, 0, Hash::shake256)) == 1);
  CHECK(turns == 0);
  CHECK(searcher(job_after(47)) == 1);
  CHECK(searcher(job_after(48)) == 2);  // The padding spills.
  CHECK(searcher(job_after(40, 1200)) == 2);
  CHECK(searcher(job_after(60)) == 2);  // The counter ends early in the next block.
  CHECK(searcher(job_after(40)) == 1);
  Bytes leaf(32);
  REQUIRE(raced.leaves({}, 0, leaf));
  CHECK(leaf[0] == 2);
  CHECK(turns == 3 * 8);  // Each race is run once.
}

TEST_CASE("a race between this CPU's kernels changes no result", "[kernels]") {
  const RacedKernel raced{*cpu_kernels().back(), *cpu_kernels().front()};
  CHECK(raced.search(job_after(54), {9, 500}) ==
        reference_search({}, pattern(54, 31), {}, {9, 500}));
  const TreeView tree = standard_trees().front();
  Bytes leaf(tree.ots.n);
  REQUIRE(raced.leaves(tree, 5, leaf));
  CHECK(leaf == reference_leaf(tree, 5));
}

}  // namespace
}  // namespace hbsign::test
