#include <cstdlib>

#include "core/kernels/cuda/gpu_kernel.hpp"
#include "core/kernels/midstate.hpp"
#include "core/support/error.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

SearchInput job_between(const OtsParams& ots, std::size_t before, std::size_t after) {
  Midstate prefix{ots.hash};
  prefix.update(pattern(before, 13));
  return make_job(ots, prefix, pattern(after, 14));
}

// `scale` multiplies the work, for a real card.
void check_gpu_search(const Kernel& gpu, std::uint64_t scale) {
  const auto check = [&](const SearchInput& job, CounterRange range) {
    INFO(gpu.name() << ": offset " << job.counter_offset << ", first " << range.first);
    CHECK(gpu.search(job, range) == best_kernel().search(job, range));
  };
  for (std::size_t offset = 0; offset < 64; ++offset) {
    check(job_between({}, 64 + offset, 0), {0xfedcba98ffffffc0 + offset, 200 * scale});
  }
  for (const TreeView& tree : standard_trees()) {
    if (tree.ots.hash == Hash::sha256) check(job_between(tree.ots, 47, 0), {3, 900 * scale});
  }
  check(job_between({}, 60, 1300), {0, 200 * scale});
  check(job_between({}, 47, 0), {0 - std::uint64_t{3}, 3});
  check(job_between({Hash::sha256, 24, 1}, 47, 0), {77, 34000 * scale});  // Ties, and two launches.
}

// With `scale` 1, enough of the cheapest leaves for two launches, and two of the others.
void check_gpu_leaves(const Kernel& gpu, unsigned scale) {
  for (const TreeView& tree : standard_trees()) {
    if (tree.ots.hash != Hash::sha256) continue;
    INFO(gpu.name() << ' ' << describe(tree));
    const unsigned count = (tree.ots.digit_bits == 1 && tree.ots.n == 24 ? 131 : 2) * scale;
    Bytes found(count * tree.ots.n), expected = found;
    REQUIRE(gpu.leaves(tree, (1U << 25) - count, found));
    REQUIRE(best_kernel().leaves(tree, (1U << 25) - count, expected));
    CHECK((found == expected));
  }
}

// Sets a variable of the stand-in runtime for one scope.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_{name} { setenv(name, value, 1); }
  ~Setting() { unsetenv(name_); }

 private:
  const char* name_;
};

TEST_CASE("the CUDA module, run on the host, finds the CPU's winner and makes its leaves",
          "[kernels]") {
  const auto gpus = cuda::load_module(FAKE_CUDA_MODULE);
  REQUIRE(gpus.size() == 2);
  CHECK(gpus[1].name() == "cuda:1");
  check_gpu_search(gpus[0], 1);
  check_gpu_leaves(gpus[0], 1);
}

// Hidden: tests/bench/gpu.sh runs it.
TEST_CASE("every real GPU finds the CPU's winner and makes its leaves", "[.card]") {
  for (const Kernel* gpu : cuda_kernels()) {
    check_gpu_search(*gpu, 1 << 13);
    check_gpu_leaves(*gpu, 1 << 11);
  }
}

TEST_CASE("a GPU declines every hash but SHA-256", "[kernels]") {
  const auto gpus = cuda::load_module(FAKE_CUDA_MODULE);
  const TreeView tree = standard_trees().back();
  Bytes leaf(tree.ots.n);
  CHECK_FALSE(gpus[0].leaves(tree, 0, leaf));
  CHECK_FALSE(gpus[0].search(job_between(tree.ots, 0, 0), {0, 1}));
}

TEST_CASE("a GPU that fails or computes wrongly is reported, not believed", "[kernels]") {
  const auto gpus = cuda::load_module(FAKE_CUDA_MODULE);
  const auto [fault, complaint] =
      GENERATE(std::pair{"launch", "GPU cuda:1 failed: launch failure"},
               std::pair{"flip", "GPU cuda:1 gave a result that the CPU does not confirm"});
  const Setting setting{"FAKE_CUDA_FAULT", fault};
  Bytes leaves(20 * 24);
  CHECK_THROWS_WITH(gpus[1].leaves(standard_trees().front(), 0, leaves), complaint);
  CHECK_THROWS_WITH(gpus[1].search(job_between({}, 0, 0), {0, 100}), complaint);
}

TEST_CASE("a missing module, another library and a missing GPU are each refused", "[kernels]") {
  CHECK_THROWS_AS(cuda::load_module("/nonexistent/hbsign-cuda.so"), Error);
  CHECK_THROWS_WITH(cuda::load_module("libm.so.6"),
                    Catch::Matchers::EndsWith("libm.so.6: undefined symbol: hbsign_cuda_module"));
  const Setting setting{"FAKE_CUDA_DEVICES", "0"};
  CHECK_THROWS_WITH(cuda::load_module(FAKE_CUDA_MODULE), "no GPU can be used: no device");
}

}  // namespace
}  // namespace hbsign::test
