// Damage in the store and faults in the hardware: the signer repairs or refuses.
#include <future>

#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

TEST_CASE("threads that meet at a new tree compute what one alone would, and sign the same",
          "[trust]") {
  TestKey alone{"5/1,10/1"};
  WatchedKernel for_one;
  alone.sign(1024, pattern(9), for_one.resources());

  TestKey shared{"5/1,10/1"};
  const Signer first = shared.signer();
  WatchedKernel for_all;
  std::map<std::uint64_t, std::future<Signature>> running;
  for (std::uint64_t index = 1024; index < 1024 + 16; ++index) {
    running[index] = std::async(std::launch::async, [&, index] {
      return first.with(for_all.resources()).sign(shared.reserve(index), plain(pattern(9)));
    });
  }
  for (auto& [index, made] : running)
    CHECK((made.get().bytes == alone.sign(index, pattern(9)).bytes));
  CHECK(for_all.leaf_count == for_one.leaf_count);
}

TEST_CASE("a damaged node cache is rebuilt, and the one-time key is used once", "[trust]") {
  TestKey made{"10/1"};
  const auto sound = made.trees.nodes;
  const Bytes expected = made.sign(0, pattern(9)).bytes;
  std::vector<Bytes>& chunks = made.trees.nodes[{0, 0}];
  SECTION("a flipped bit") { chunks[0][32] ^= 1; }
  SECTION("a short chunk") { chunks[0].pop_back(); }
  SECTION("a long chunk") { chunks[0].push_back(0); }
  SECTION("no chunk") { chunks.clear(); }
  SECTION("another key's") { chunks = TestKey{"10/2"}.trees.nodes[{0, 0}]; }

  WatchedKernel kernel;
  CHECK((made.sign(0, pattern(9), kernel.resources()).bytes == expected));
  CHECK(kernel.chains_calls == 1);
  CHECK((made.trees.nodes == sound));
}

TEST_CASE("a link owes nothing to the caches of either of its trees", "[trust]") {
  const std::string name = GENERATE("5/2,5/2,5/2", "XMSSMT-SHA2_20/4_192");
  TestKey sound{name};
  const Bytes expected = sound.sign(33, {}).bytes;

  TestKey damaged{name};
  damaged.trees.nodes = sound.trees.nodes;
  for (auto& [tree, chunks] : damaged.trees.nodes) chunks[0] = pattern(chunks[0].size());
  CHECK((damaged.sign(33, {}).bytes == expected));
  CHECK((damaged.trees.links == sound.trees.links));
}

TEST_CASE("a stored link that is wrong anywhere is refused and never replaced", "[trust]") {
  TestKey made{GENERATE(as<std::string>{}, "5/2,5/2", "XMSSMT-SHA2_20/4_192")};
  made.sign(0, {});
  Bytes& link = made.trees.links.at({1, 0});
  SECTION("in its chains") { link.front() ^= 1; }
  SECTION("in its path") { link[link.size() - 40] ^= 1; }
  SECTION("in its root") { link.back() ^= 1; }
  SECTION("in its size") { link.pop_back(); }
  const auto stored = made.trees.links;

  WatchedKernel kernel;
  CHECK(failure_of([&] { made.sign(1, {}, kernel.resources()); }) == Failure::unsafe);
  CHECK(kernel.chains_calls == 0);
  CHECK((made.trees.links == stored));
  CHECK_NOTHROW(made.sign(made.key.parameters.capacity() / 32, {}));
}

TEST_CASE("a different link that another signer stored first is refused", "[trust]") {
  struct Raced final : TreeStore {
    std::optional<Bytes> load_nodes(TreeId, std::uint32_t) override { return std::nullopt; }
    void save_nodes(TreeId, const std::vector<Bytes>&) override {}
    std::optional<Bytes> load_link(TreeId) override { return std::nullopt; }
    Bytes keep_link(TreeId, ByteView link) override { return pattern(link.size()); }
  } raced;
  const TestKey made{"5/2,5/2"};
  CHECK(failure_of([&] {
          Signer{made.key, raced, {}}.sign(made.reserve(0), plain({}));
        }) == Failure::unsafe);
}

TEST_CASE("no single wrong result from a kernel is stored or released", "[trust]") {
  TestKey sound{"5/2,5/2"};
  WatchedKernel counted;
  const Bytes expected = sound.sign(0, {}, counted.resources()).bytes;
  REQUIRE(counted.chains_calls == 3);  // The link twice, the message once.

  std::size_t refused = 0;
  for (std::size_t call = 0; call < counted.leaves_calls + counted.chains_calls; ++call) {
    WatchedKernel faulty;
    if (call < counted.leaves_calls) {
      faulty.wrong_leaves_call = call;
    } else {
      faulty.wrong_chains_call = call - counted.leaves_calls;
    }
    TestKey made{"5/2,5/2"};
    Bytes released;
    if (failure_of([&] { released = made.sign(0, {}, faulty.resources()).bytes; }) ==
        Failure::unsafe) {
      ++refused;
    } else {
      CHECK((released == expected));
    }
    CHECK((made.trees.links.empty() || made.trees.links == sound.trees.links));
  }
  CHECK(refused == 5);  // Either build of the child, or any one-time signature.
}

TEST_CASE("a damaged seed signs nothing", "[trust]") {
  TestKey made{GENERATE(as<std::string>{}, "5/2", "5/2,5/2", "XMSSMT-SHA2_20/4_192")};
  SECTION("its secret part") { made.key.seed.front() ^= 1; }
  SECTION("its public part") { made.key.seed.back() ^= 1; }
  SECTION("its size") { made.key.seed.pop_back(); }
  WatchedKernel kernel;
  CHECK(failure_of([&] { made.sign(0, {}, kernel.resources()); }) == Failure::unsafe);
  CHECK(kernel.chains_calls == 0);
}

TEST_CASE("a message that changes between its two readings is not signed", "[trust]") {
  TestKey made{"5/2"};
  unsigned readings = 0;
  const Message fickle{[&](const Sink& sink) { sink(pattern(5, ++readings)); }, {}, std::nullopt};
  CHECK(failure_of([&] { made.signer().sign(made.reserve(0), fickle); }) == Failure::unsafe);
}

TEST_CASE("a reservation signs once, and only with its own key", "[trust]") {
  TestKey made{"5/2"};
  CHECK_THROWS_AS(made.signer().sign(TestKey{"5/1"}.reserve(0), plain({})), std::invalid_argument);
  Reservation reservation = made.reserve(0);
  made.signer().sign(std::move(reservation), plain({}));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_THROWS(made.signer().sign(std::move(reservation), plain({})));
}

TEST_CASE("a tuned reservation signs its bound digest or nothing", "[trust]") {
  TestKey made{"5/2"};
  const Message message{nullptr, pattern(20), 12};
  const SearchJob job = made.signer().search_job(SignatureIndex{0}, message, 8);
  WatchedKernel kernel;
  const auto sign_bound = [&](std::optional<Binding> binding) {
    made.signer(kernel.resources())
        .sign(made.reserve(0, CounterPlace::message, std::move(binding)), message);
  };
  CHECK_THROWS_AS(sign_bound(std::nullopt), std::invalid_argument);
  CHECK(failure_of([&] {
          sign_bound(Binding{Counter{1}, 8, job.digest(Counter{2})});
        }) == Failure::unsafe);
  CHECK(kernel.chains_calls == 0);
  CHECK_NOTHROW(sign_bound(Binding{Counter{2}, 8, job.digest(Counter{2})}));
}

}  // namespace
}  // namespace hbsign::sign
