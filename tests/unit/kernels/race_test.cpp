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
  return make_job({hash, hash == Hash::sha512 ? 64U : 32U, 4}, prefix, pattern(after, 32));
}

TEST_CASE("each kind of job goes to the kernel that was fastest at it", "[kernels]") {
  const NumberedKernel usual{1}, rival{2}, third{3};
  // The rivals' times by the counter's offset. The usual kernel's is 1, which at 47 is about as
  // good.
  const std::map<std::size_t, std::pair<double, double>> times{
      {0, {0.8, 0.9}}, {47, {0.98, 1.5}}, {54, {0.7, 0.5}}};
  int turns = 0;
  const RacedKernel raced{usual,
                          {&rival, &third},
                          [&](const Kernel& kernel, const SearchInput& job) {
                            if (++turns % 12 == 1) return 100.0;  // Interrupted.
                            if (&kernel == &usual) return 1.0;
                            const auto [first, second] = times.at(job.counter_offset);
                            return (&kernel == &rival) == (job.ots.hash == Hash::sha256) ? first
                                                                                         : second;
                          },
                          std::chrono::hours{24}};
  const auto searcher = [&](const SearchInput& job) {
    return raced.search(job, {0, 1}).value_or(Trial{}).counter;
  };
  const auto maker_of_leaves = [&](std::size_t count) {
    Bytes leaves(32 * count);
    REQUIRE(raced.leaves({}, 0, leaves));
    return leaves[0];
  };
  CHECK(searcher(job_after(47, 0, Hash::shake256)) == 1);
  for (int level = 0; level < 8; ++level) CHECK(maker_of_leaves(16) == 1);  // One signature.
  CHECK(turns == 0);
  CHECK(maker_of_leaves(64) == 2);
  CHECK(maker_of_leaves(48) == 1);
  CHECK(maker_of_leaves(16) == 2);
  CHECK(searcher(job_after(47)) == 1);
  CHECK(searcher(job_after(48)) == 3);  // The padding spills.
  CHECK(searcher(job_after(40, 1200)) == 3);
  CHECK(searcher(job_after(60)) == 2);  // The counter ends early in the next block.
  CHECK(searcher(job_after(40)) == 1);
  CHECK(searcher(job_after(47, 0, Hash::sha512)) == 3);
  CHECK(turns == 4 * 12);  // Each race is run once.
}

TEST_CASE("a race is run again once its result has expired", "[kernels]") {
  const NumberedKernel usual{1}, rival{2};
  double rival_seconds = 2;
  const auto stopwatch = [&](const Kernel& kernel, const SearchInput&) {
    return &kernel == &usual ? 1 : rival_seconds;
  };
  const RacedKernel raced{usual, {&rival}, stopwatch, std::chrono::seconds{0}};
  CHECK(raced.search(job_after(47), {0, 1}) == Trial{0, 1});
  rival_seconds = 0.5;
  CHECK(raced.search(job_after(47), {0, 1}) == Trial{0, 2});
}

TEST_CASE("a race between this CPU's kernels changes no result", "[kernels]") {
  const RacedKernel raced{*cpu_kernels().back(), {cpu_kernels().front()}};
  CHECK(raced.search(job_after(54), {9, 500}) ==
        reference_search({}, pattern(54, 31), {}, {9, 500}));
  const TreeView tree = standard_trees().front();
  Bytes leaves(RacedKernel::leaves_before_race * tree.ots.n);
  REQUIRE(raced.leaves(tree, 5, leaves));
  leaves.resize(tree.ots.n);
  CHECK(leaves == reference_leaf(tree, 5));
}

}  // namespace
}  // namespace hbsign::test
