#include <algorithm>

#include "core/kernels/midstate.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

constexpr std::array one_set_for_each_hash{
    OtsParams{Hash::sha256, 32, 4}, OtsParams{Hash::sha512, 64, 4},
    OtsParams{Hash::shake128, 32, 4}, OtsParams{Hash::shake256, 32, 4}};

void check_search(const OtsParams& ots, std::size_t before_size, std::size_t after_size,
                  CounterRange range) {
  const Bytes before = pattern(before_size, 4), after = pattern(after_size, 5);
  const Trial expected = reference_search(ots, before, after, range);
  Midstate prefix{ots.hash};
  prefix.update(before);
  const SearchInput job = make_job(ots, prefix, after);
  INFO("hash " << static_cast<int>(ots.hash) << ", " << before_size << " + 8 + " << after_size
               << " bytes");
  CHECK(run_trial(job, expected.counter) == expected);
  for (const Kernel* kernel : cpu_kernels()) {
    INFO(kernel->name());
    CHECK(kernel->search(job, range) == expected);
  }
}

TEST_CASE("a midstate gives libcrypto's digest at every length, however it is fed or stored",
          "[kernels]") {
  for (const OtsParams& ots : one_set_for_each_hash) {
    for (std::size_t size = 0; size <= 2 * block_size(ots.hash) + 1; ++size) {
      const Bytes message = pattern(size, 6);
      Midstate first{ots.hash};
      first.update(ByteView{message}.first(size / 3));
      Midstate resumed{ots.hash, first.state()};
      resumed.update(first.pending());
      resumed.update(ByteView{message}.subspan(size / 3));
      REQUIRE(resumed.digest(ots.n) == reference_hash(ots.hash, message, ots.n));
    }
  }
}

TEST_CASE("the search finds what a brute-force loop does, at every length modulo the block size",
          "[kernels]") {
  for (const OtsParams& ots : one_set_for_each_hash) {
    const std::size_t block = block_size(ots.hash);
    for (std::size_t offset = 0; offset < block; ++offset) {
      // Each range carries into another byte of the counter, at any of its lanes.
      const std::uint64_t carry = std::uint64_t{0x9b} << (8 * (1 + offset % 7));
      check_search(ots, block + offset, 0, {carry - 1 - offset % 23, 37});
    }
  }
}

TEST_CASE("the search is right across carries out of the counter's last byte and last two",
          "[kernels]") {
  for (std::size_t offset = 0; offset < 64; ++offset) {
    check_search({Hash::sha256, offset % 2 == 0 ? 32U : 24U, 1U << offset / 2 % 4}, offset, 0,
                 {0x2fe00 + offset, 800});
  }
}

TEST_CASE("the search is right with any number of bytes after the counter", "[kernels]") {
  for (const OtsParams& ots : one_set_for_each_hash) {
    const std::size_t block = block_size(ots.hash);
    for (std::size_t after = 1; after <= block; ++after) check_search(ots, 46, after, {after, 18});
    for (const std::size_t before : {std::size_t{0}, block - 7, block - 1})
      check_search(ots, before, 1300, {250, 18});
  }
}

TEST_CASE("the search counts chain steps for every n and digit width", "[kernels]") {
  for (const TreeView& tree : standard_trees()) check_search(tree.ots, 47, 0, {0, 600});
}

TEST_CASE("the search keeps to its range, up to the last counter", "[kernels]") {
  for (std::uint64_t count = 1; count <= 33; ++count) check_search({}, 5, 0, {0 - count, count});
}

TEST_CASE("of two counters that cost the same the lower wins, wherever a range is cut",
          "[kernels]") {
  const SearchInput job =
      make_job({Hash::sha256, 24, 1}, Midstate{Hash::sha256}, {});  // W1 ties often.
  const std::uint64_t first = 0x10000 - 300;
  std::vector<Trial> trials;
  for (std::uint64_t i = 0; i < 600; ++i) trials.push_back(run_trial(job, first + i));
  int ties = 0;
  for (std::size_t start = 0; start + 40 <= trials.size(); start += 3) {
    const auto window = std::span{trials}.subspan(start, 40);
    const Trial best = std::ranges::min(window);
    ties += std::ranges::count(window, best.chain_steps, &Trial::chain_steps) > 1;
    for (const Kernel* kernel : cpu_kernels())
      REQUIRE(kernel->search(job, {first + start, 40}) == best);
  }
  CHECK(ties > 0);
}

TEST_CASE("a job may leave whole blocks before its counter, whose old bytes do not matter",
          "[kernels]") {
  const SearchInput job{{}, Midstate{Hash::sha256}.state(), pattern(300, 7), 189};
  const ByteView message = job.remaining;
  CHECK(best_kernel().search(job, {0, 99}) ==
        reference_search({}, message.first(189), message.subspan(197), {0, 99}));
}

TEST_CASE("a malformed job or range is refused", "[kernels]") {
  const SearchInput good = make_job({}, Midstate{Hash::sha256}, {});
  CHECK_THROWS_AS(best_kernel().search(good, {0, 0}), std::invalid_argument);
  CHECK_THROWS_AS(best_kernel().search(good, {~std::uint64_t{0}, 2}), std::invalid_argument);
  std::vector<SearchInput> bad(7, good);
  bad[0].counter_offset = 1;
  bad[1].counter_offset = ~std::size_t{0};
  bad[2].remaining.pop_back();
  bad[3].midstate.words.pop_back();
  bad[4].midstate.absorbed = 1;
  bad[5].ots.n = 64;
  bad[6].ots.digit_bits = 0;
  for (const SearchInput& job : bad)
    CHECK_THROWS_AS(best_kernel().search(job, {0, 1}), std::invalid_argument);
}

}  // namespace
}  // namespace hbsign::test
