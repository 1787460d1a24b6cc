// The templates of the kernel "avx512x2", in its own shape, but on vectors that any CPU can run.
#include "core/kernels/cpu_kernel.hpp"
#include "core/kernels/lanes/routines_for.hpp"
#include "core/kernels/midstate.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

// What falls to a single stream is left to the portable routines, which compile quickly.
template <class Wide, bool WithLms>
Routines in_streams(Routines routines) {
  routines.leaves = EntryPoints<Wide, WithLms>::leaves;
  routines.search = search_run<Wide>;
  return routines;
}

CpuKernel two_streams_of_64_bytes() {
  RoutineSet set = portable_routines;
  set.sha256 = in_streams<Sha256Lanes<64, 2>, true>(set.sha256);
  set.sha512 = in_streams<Sha512Lanes<64, 2>, false>(set.sha512);
  return {"streams", set};
}

void check_leaves(const Kernel& kernel, const TreeView& tree, unsigned count) {
  INFO(describe(tree) << ", " << count << " leaves");
  const std::uint32_t first = (1U << 24) - 21;
  Bytes found(count * tree.ots.n), expected = found;
  REQUIRE(kernel.leaves(tree, first, found));
  REQUIRE(cpu_kernels().back()->leaves(tree, first, expected));
  CHECK(found == expected);
}

TEST_CASE("two streams make the portable kernel's leaves", "[kernels]") {
  for (const TreeView& tree : standard_trees()) {
    if (tree.ots.hash == Hash::sha512) check_leaves(two_streams_of_64_bytes(), tree, 15);
    if (tree.ots.hash == Hash::sha256 && (tree.ots.digit_bits == 1 || tree.ots.digit_bits == 4)) {
      check_leaves(two_streams_of_64_bytes(), tree, tree.ots.digit_bits == 1 ? 63 : 31);
    }
  }
}

TEST_CASE("two streams find what a brute-force loop does, wherever the counter is", "[kernels]") {
  const CpuKernel kernel = two_streams_of_64_bytes();
  for (const Hash hash : {Hash::sha256, Hash::sha512}) {
    for (unsigned offset = 0; offset < block_size(hash); ++offset) {
      const OtsParams ots =
          hash == Hash::sha512 ? OtsParams{hash, 64, 4}
                               : OtsParams{hash, offset % 2 == 0 ? 32U : 24U, 1U << offset / 2 % 4};
      const Bytes before = pattern(offset, 41), after = pattern(offset % 5 == 0 ? 200 : 0, 42);
      const CounterRange range{0x2ffb0 + offset % 40, 101};
      Midstate prefix{hash};
      prefix.update(before);
      INFO("n = " << ots.n << ", offset " << offset);
      CHECK(kernel.search(make_job(ots, prefix, after), range) ==
            reference_search(ots, before, after, range));
    }
  }
}

// Writes the number of its lanes into each leaf, and that leaf's index after it.
template <std::uint8_t Lanes>
void marked_leaves(const TreeView& tree, std::uint32_t first, unsigned count, std::uint8_t* out) {
  for (unsigned i = 0; i < count; ++i, out += tree.ots.n) {
    out[0] = Lanes;
    out[1] = static_cast<std::uint8_t>(first + i);
  }
}

TEST_CASE("the last leaves go to one stream if they fit it", "[kernels]") {
  const auto [count, in_two] = GENERATE(
      table<unsigned, unsigned>({{1, 0}, {16, 0}, {17, 17}, {32, 32}, {80, 64}, {81, 81}}));
  TreeView tree;
  tree.ots.n = 2;
  Bytes found(2 * count), expected;
  share_leaves<16, marked_leaves<16>, 32, marked_leaves<32>>(tree, 7, count, found.data());
  for (unsigned i = 0; i < count; ++i) {
    expected.push_back(i < in_two ? 32 : 16);
    expected.push_back(static_cast<std::uint8_t>(7 + i));
  }
  CHECK(found == expected);
}

}  // namespace
}  // namespace hbsign::test
