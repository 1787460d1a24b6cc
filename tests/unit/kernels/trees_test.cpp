#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "core/kernels/kernel.hpp"
#include "core/support/error.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

Bytes leaves_of(const Kernel& kernel, const TreeView& tree, std::uint32_t first, unsigned count) {
  Bytes out(count * tree.ots.n);
  REQUIRE(kernel.leaves(tree, first, out));
  return out;
}

TEST_CASE("the portable kernel's leaves are the RFCs'", "[kernels]") {
  for (const TreeView& tree : standard_trees()) {
    INFO(describe(tree));
    CHECK(leaves_of(*cpu_kernels().back(), tree, 0x1abcdef, 1) == reference_leaf(tree, 0x1abcdef));
  }
}

TEST_CASE("every kernel makes the portable kernel's leaves, in full and part-filled lanes",
          "[kernels]") {
  for (const TreeView& tree : standard_trees()) {
    const unsigned count = tree.ots.hash == Hash::sha256 ? 17 : 9;
    const std::uint32_t first = (1U << 24) - 5;  // A carry through every byte of the index.
    const Bytes expected = leaves_of(*cpu_kernels().back(), tree, first, count);
    for (const Kernel* kernel : cpu_kernels().first(cpu_kernels().size() - 1)) {
      INFO(kernel->name() << ' ' << describe(tree));
      CHECK(leaves_of(*kernel, tree, first, count) == expected);
    }
  }
}

TEST_CASE("every kernel makes the RFCs' parents, in place too", "[kernels]") {
  for (const TreeView& tree : standard_trees()) {
    for (const auto& [height, first, count] :
         {std::array{1U, 0xffffecU, 20U}, {9U, 250U, 35U}, {25U, 0U, 1U}}) {
      const std::size_t n = tree.ots.n;
      const Bytes children = pattern(2 * n * count, height);
      Bytes expected;
      for (unsigned i = 0; i < count; ++i) {
        append(expected, reference_parent(tree, height, first + i,
                                          ByteView{children}.subspan(2 * n * i, 2 * n)));
      }
      for (const Kernel* kernel : cpu_kernels()) {
        INFO(kernel->name() << ' ' << describe(tree) << " height " << height);
        Bytes row = children;
        REQUIRE(kernel->parents(tree, height, first, row, std::span{row}.first(n * count)));
        row.resize(n * count);
        CHECK(row == expected);
      }
    }
  }
}

TEST_CASE("every kernel walks chains as the RFCs do, to a digit and from it", "[kernels]") {
  for (const TreeView& tree : standard_trees()) {
    const auto last = static_cast<std::uint8_t>((1U << tree.ots.digit_bits) - 1);
    const Bytes mixed = reference_digits(tree.ots, pattern(tree.ots.n, 3));
    const Bytes at_start(mixed.size(), 0), at_end(mixed.size(), last);
    const std::uint32_t leaf = (1U << 25) - 1;
    const Bytes ends = reference_chains(tree, leaf, at_end);
    for (const Bytes& digits : {mixed, at_start, at_end}) {
      const Bytes expected = digits == at_end ? ends : reference_chains(tree, leaf, digits);
      for (const Kernel* kernel : cpu_kernels()) {
        INFO(kernel->name() << ' ' << describe(tree));
        Bytes values(expected.size());
        REQUIRE(kernel->chains(tree, leaf, digits, values));
        CHECK(values == expected);
        REQUIRE(kernel->finish_chains(tree, leaf, digits, values));
        CHECK(values == ends);
      }
    }
  }
}

TEST_CASE("a kernel declines a set that no standard has, and leaves the output alone",
          "[kernels]") {
  TreeView tree = standard_trees().front();
  tree.ots = GENERATE(OtsParams{Hash::sha256, 16, 4}, OtsParams{Hash::sha256, 24, 3},
                      OtsParams{Hash::sha512, 64, 4});
  Bytes out(tree.ots.n, 7);
  CHECK_FALSE(best_kernel().leaves(tree, 0, out));
  CHECK_FALSE(best_kernel().parents(tree, 1, 0, Bytes(2 * out.size()), out));
  CHECK_FALSE(best_kernel().chains(tree, 0, Bytes(1), out));
  CHECK(out == Bytes(tree.ots.n, 7));
}

TEST_CASE("a kernel refuses nodes outside the tree, short seeds and digits beyond a chain",
          "[kernels]") {
  const Kernel& kernel = best_kernel();
  TreeView tree = standard_trees().front();  // LMS, n = 24, W1: 200 chains.
  Bytes two(48), odd(25), values(200 * 24);
  CHECK_THROWS_AS(kernel.leaves(tree, (1U << 25) - 1, two), std::invalid_argument);
  CHECK_THROWS_AS(kernel.leaves(tree, 0, odd), std::invalid_argument);
  CHECK_THROWS_AS(kernel.parents(tree, 25, 0, Bytes(96), two), std::invalid_argument);
  CHECK_THROWS_AS(kernel.parents(tree, 0, 0, Bytes(96), two), std::invalid_argument);
  CHECK_THROWS_AS(kernel.parents(tree, 1, 0, Bytes(72), two), std::invalid_argument);
  CHECK_THROWS_AS(kernel.chains(tree, 0, Bytes(200, 2), values), std::invalid_argument);
  CHECK_THROWS_AS(kernel.chains(tree, 0, Bytes(199), values), std::invalid_argument);
  tree.secret_seed = {};
  CHECK_THROWS_AS(kernel.chains(tree, 0, Bytes(200), values), std::invalid_argument);
  CHECK_THROWS_AS(kernel.leaves(tree, 0, two), std::invalid_argument);
}

TEST_CASE("HBSIGN_KERNEL chooses a kernel by name, and a wrong name lists the right ones",
          "[kernels]") {
  setenv("HBSIGN_KERNEL", "portable", 1);
  CHECK(best_kernel().name() == "portable");
  setenv("HBSIGN_KERNEL", "abacus", 1);
  std::string hint;
  try {
    best_kernel();
  } catch (const Error& error) {
    hint = error.hint();
  }
  unsetenv("HBSIGN_KERNEL");
  CHECK(hint.ends_with("portable"));
  // With AVX-512 it is a race of several, which goes by the first one's name.
  const auto kernels = cpu_kernels();
  const bool races = kernels[0]->name() == "avx512";
  CHECK(best_kernel().name() == kernels[0]->name());
  CHECK((&best_kernel() == kernels[0]) == !races);
}

#if !defined(__SANITIZE_ADDRESS__)  // Which moves frames off the stack.

constexpr std::size_t gap_size = 1 << 16;  // Above the work, for a thread's start and exit.

void run_on(Bytes& stack, std::function<void()>& work) {
  std::ranges::fill(stack, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  const auto run = [](void* function) -> void* {
    volatile char gap[gap_size];
    gap[0] = 0;
    (*static_cast<std::function<void()>*>(function))();
    return gap[0] == 0 ? nullptr : function;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// Whatever form a secret takes there, it makes the stack differ from that under another seed.
TEST_CASE("nothing that depends on the secret seed stays on the stack", "[kernels]") {
  Bytes stack(1 << 19);
  for (const Kernel* kernel : cpu_kernels()) {
    for (TreeView tree : standard_trees()) {
      if (tree.ots.digit_bits != 4 || tree.ots.n == 24) continue;
      INFO(kernel->name() << ' ' << describe(tree));
      const Bytes digits = reference_digits(tree.ots, pattern(tree.ots.n, 3));
      // Two streams take only what one has no room for.
      const std::size_t n = tree.ots.n, count = kernel->name() == "avx512x2" ? 32 : 1;
      Bytes leaves(count * n), values(digits.size() * n), seed(n);
      tree.secret_seed = seed;
      for (const bool signing : {false, true}) {
        std::function<void()> work = [&] {
          std::ignore =
              signing ? kernel->chains(tree, 0, digits, values) : kernel->leaves(tree, 0, leaves);
        };
        work();  // Binds library calls, which saves registers on the stack.
        run_on(stack, work);
        const Bytes before{stack.begin(), stack.end() - gap_size};
        std::ranges::copy(pattern(seed.size(), seed[0]), seed.begin());
        run_on(stack, work);
        CHECK(std::memcmp(before.data(), stack.data(), before.size()) == 0);
      }
    }
  }
}

#endif

}  // namespace
}  // namespace hbsign::test
