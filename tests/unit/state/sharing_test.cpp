// Callers who share a commit are judged as if each had its own.
#include <future>
#include <latch>
#include <random>

#include "state/protocol/recent_log.hpp"
#include "tests/unit/state/scratch_store.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

struct Call {
  Request request;
  Context context = {};
};

// The first call holds the key's lock until the others have had time to queue, in their order.
std::vector<std::optional<Failure>> in_one_commit(const Session& session, std::vector<Call> calls) {
  std::promise<void> holds;
  std::latch all_wait{1};
  calls.at(0).context.admit = [&](const Admission&) {
    holds.set_value();
    all_wait.wait();
    return std::nullopt;
  };
  std::vector<std::future<std::optional<Failure>>> running;
  running.reserve(calls.size());
  for (Call& call : calls) {
    running.push_back(std::async(std::launch::async, [&] {
      return failure_of([&] {
        Order order = session.key().prepare_to_sign(call.request, call.context);
        session.sign(order, [](const Signed&) {});
      });
    }));
    if (running.size() == 1)
      REQUIRE(holds.get_future().wait_for(std::chrono::seconds{60}) == std::future_status::ready);
    std::this_thread::sleep_for(std::chrono::milliseconds{30});
  }
  all_wait.count_down();
  std::vector<std::optional<Failure>> outcomes;
  outcomes.reserve(running.size());
  for (auto& one : running) outcomes.push_back(one.get());
  return outcomes;
}

TEST_CASE("a caller who fails in a shared commit leaves no trace and spoils nobody", "[state]") {
  const ScratchStore store;
  const Key key = store.new_key("5/2");
  const auto writes_and_fails = [](const Admission& admission) -> std::optional<Error> {
    admission.journal.append({.event = event::unlock, .detail = R"({"by":"nobody"})"});
    throw Error{Failure::denied, "refused", "do without"};
  };
  const auto outcomes =
      in_one_commit(key.unlock(nullptr), {{request_for("a", "one")},
                                          {request_for("b", "two"), {.admit = writes_and_fails}},
                                          {request_for("c", "three")},
                                          {request_for("a", "not one")},
                                          {request_for("a", "one")},
                                          {request_for("d", "four"), {.admit = writes_and_fails}}});
  const std::optional<Failure> signs;
  CHECK(outcomes ==
        decltype(outcomes){signs, Failure::denied, signs, Failure::usage, signs, Failure::denied});

  key.read_log([](const LogEntry& entry) { CHECK(entry.event != event::unlock); });
  Audit audit{key.info().public_key, {}};
  audit_store(audit, key);
  CHECK(audit.summary().signatures == 2);
  CHECK(key.status().key.next_index == 2);
  CHECK(key.status().key.state == KeyState::active);
}

TEST_CASE("a rule that reads the log sees the reservations of its own commit", "[state]") {
  const ScratchStore store;
  Request image = request_for("image", "firmware");
  image.format = formats::Format::wolfboot;
  image.options.input_format = "bin";
  image.options.image_version = "1";
  image.options.header_size = 16384;
  const auto outcomes = in_one_commit(store.new_key("5/2").unlock(nullptr),
                                      {{image}, {request_for("digest", std::string(32, 'd'))}});
  CHECK(outcomes == decltype(outcomes){std::nullopt, Failure::usage});
}

TEST_CASE("a quota's running count is that of adding up every charge, whatever their dates",
          "[state]") {
  constexpr std::uint64_t day = 86'400'000'000;
  constexpr std::uint64_t step = day / 4;  // So that many times fall just on a boundary.
  std::mt19937_64 random{Catch::rngSeed()};
  const auto is_near = [](std::uint64_t one, std::uint64_t other) {
    return std::max(one, other) - std::min(one, other) < day;
  };
  Usage usage;
  std::vector<std::uint64_t> times{0};  // Charge number n is for n indices.
  for (std::uint64_t now = 0; now < 100 * step; now += step) {
    const std::uint64_t time = random() % 2 == 0 ? now : random() % 100 * step + random() % 2;
    usage.add(times.size(), time, times.back());
    times.push_back(time);
    std::uint64_t expected = 0;
    for (std::size_t charge = 1; charge < times.size(); ++charge) {
      if (is_near(times[charge], now) || is_near(times[charge - 1], now)) expected += charge;
    }
    CHECK(usage.at(now) == expected);
  }
}

}  // namespace
}  // namespace hbsign::state
