#include "state/witness/witness.hpp"

#include "state/witness/head.hpp"
#include "tests/unit/state/scratch_store.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

Addition addition_of(const std::string& line, std::uint64_t offset, std::string_view log) {
  return {[line](const std::string&) { return line; }, offset, bytes_of(log)};
}

TEST_CASE("of two appends that go on from one record, only the first counts", "[state]") {
  const ScratchStore scratch;
  const auto one = open_witness(scratch.path("witness"), {});
  const auto other = open_witness(scratch.path("witness"), {});
  REQUIRE(one->append("name", std::nullopt, addition_of("first", 0, "ab")));
  CHECK_FALSE(other->append("name", std::nullopt, addition_of("rival", 0, "xy")));

  const std::optional<Record> seen = other->read("name");
  REQUIRE(one->append("name", seen, addition_of("second", 2, "cd")));
  CHECK_FALSE(other->append("name", seen, addition_of("rival", 2, "xyz")));

  std::string log;
  other->read_log("name", 0, 4, [&](ByteView piece) { log += text_of(piece); });
  CHECK(log == "abcd");
  CHECK(other->read("name").value().line == "second");
  CHECK(other->list("na") == std::vector<std::string>{"name"});
  CHECK_FALSE(other->read("another"));
}

TEST_CASE("a head's line is void under another name, or with any character changed", "[state]") {
  const WitnessHead head{7, Bytes(32, 1), 3, 32, KeyState::active, Reuse::none};
  const std::string line = to_line(head, "name");
  CHECK(from_line(line, "name").value().next_index == 3);
  CHECK_FALSE(from_line(line, "other"));
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string changed = line;
    changed[at] ^= 1;
    CHECK_FALSE(from_line(changed, "name"));
  }
}

}  // namespace
}  // namespace hbsign::state
