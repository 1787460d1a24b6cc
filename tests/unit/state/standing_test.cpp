#include "state/witness/standing.hpp"

#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::state {
namespace {

// A row and a witness that agree on indices 4 to 31, to be pulled apart.
struct Pair {
  KeyRecord row{{.parameters = sign::ParameterSet::parse("5/4"),
                 .public_key = {},
                 .formats = {},
                 .range_id = "origin",
                 .first_index = 0,
                 .next_index = 4,
                 .end_index = 32},
                {},
                0,
                "",
                9,
                {9}};
  Observation seen{.witness_named = true,
                   .witness_knows_key = true,
                   .witness_head = head_of(row),
                   .since = Replay{row.head, 4, 32}};

  // The store alone gains an entry, and says that the range is then this.
  void append(const char* event, std::uint64_t index, std::uint64_t count, std::uint64_t next,
              std::uint64_t end = 32) {
    const LogEntry entry{.event = event,
                         .index = index,
                         .count = count,
                         .sequence = ++row.sequence,
                         .previous = row.head};
    seen.since->apply(entry);
    row.head = entry.hash();
    row.next_index = next;
    row.end_index = end;
  }

  void on_postgres(const std::string& now) {
    row.placement = "1/2/3/4/5";
    seen.store_placement = now;
  }

  Standing standing() const { return compare(row, seen); }
};

TEST_CASE_METHOD(Pair, "a row agrees only if all of it does", "[state]") {
  CHECK(standing() == Standing::agrees);
  SECTION("next") { row.next_index = 0; }
  SECTION("end") { row.end_index = 31; }
  SECTION("sequence") { row.sequence = 8; }
  SECTION("head") { row.head = {8}; }
  SECTION("state") { seen.witness_head->state = KeyState::retired; }
  CHECK(standing() == Standing::store_stale);
}

TEST_CASE_METHOD(Pair, "a store is ahead by what a crash can leave", "[state]") {
  SECTION("a batch") {
    append(event::reserve, 4, 1, 5);
    append(event::reserve, 5, 1, 6);
  }
  SECTION("a signature") { append(event::sign, 3, 1, 4); }
  SECTION("a skip") { append(event::skip, 4, 28, 32); }
  SECTION("a split") { append(event::split, 24, 8, 4, 24); }
  SECTION("a recovery") { append(event::recover, 4, 6, 4, 10); }
  CHECK(standing() == Standing::ahead);

  seen.witness_had_more = true;
  CHECK(standing() == Standing::witness_behind);
}

TEST_CASE_METHOD(Pair, "no entry gives an index back", "[state]") {
  SECTION("a second reservation") { append(event::reserve, 3, 1, 4); }
  SECTION("a reservation of nothing") { append(event::reserve, 4, 0, 4); }
  SECTION("a skip that wraps") { append(event::skip, 4, ~std::uint64_t{0}, 3); }
  SECTION("a split of spent indices") { append(event::split, 0, 32, 4, 0); }
  SECTION("a split that wraps") { append(event::split, 33, ~std::uint64_t{0}, 4, 33); }
  SECTION("a recovery backwards") { append(event::recover, 0, 32, 0); }
  SECTION("a recovery outwards") { append(event::recover, 4, 29, 4, 33); }
  SECTION("a second beginning") { append(event::keygen, 4, 28, 4); }
  SECTION("a row that its entries do not explain") { append(event::passwd, 0, 0, 3); }
  SECTION("a thaw") {
    seen.witness_head->state = KeyState::frozen;
    append(event::recover, 4, 28, 4);
  }
  SECTION("a fork") {
    row.head = {7};
    append(event::reserve, 4, 1, 5);
  }
  CHECK(standing() == Standing::store_stale);
}

TEST_CASE_METHOD(Pair, "a named witness is asked, whatever the row says", "[state]") {
  on_postgres("1/2/3/4/5");
  row.witnessed = false;
  CHECK(standing() == Standing::witness_disowned);
  seen.witness_head.reset();
  CHECK(standing() == Standing::witness_disowned);
  seen.witness_knows_key = false;
  CHECK(standing() == Standing::unwitnessed);
  on_postgres("1/2/3/9/5");
  CHECK(standing() == Standing::store_unproven);
  on_postgres("");
  CHECK(standing() == Standing::witness_disowned);
}

TEST_CASE_METHOD(Pair, "a witnessed key needs its record", "[state]") {
  seen.witness_head.reset();
  CHECK(standing() == Standing::witness_silent);
  seen.witness_expects_range = false;
  CHECK(standing() == Standing::witness_disowned);
  seen = {};
  CHECK(standing() == Standing::witness_unnamed);
}

TEST_CASE_METHOD(Pair, "only a witness that stayed in place vouches", "[state]") {
  on_postgres("1/2/3/9/5");
  CHECK(standing() == Standing::agrees);
  seen.witness_is_database = true;
  CHECK(standing() == Standing::store_unproven);
  seen.witness_head->placement = seen.witness_placement = "here";
  CHECK(standing() == Standing::agrees);
  on_postgres("1/2/9/4/9");
  CHECK(standing() == Standing::store_moved);
  for (const char* now : {"there", ""}) {
    seen.witness_placement = now;
    CHECK(standing() == Standing::witness_moved);
    CHECK_FALSE(witness_vouches(standing()));
  }
}

TEST_CASE_METHOD(Pair, "a witness that the key has left vouches for no copy", "[state]") {
  seen.witness_head->left = true;
  CHECK(standing() == Standing::witness_left);
  CHECK_FALSE(witness_vouches(standing()));
}

TEST_CASE("placements are compared part by part", "[state]") {
  CHECK(shift_between("", "") == Shift::none);
  CHECK(shift_between("1/2/3/4/5", "?/2/3/?/5") == Shift::none);
  CHECK(shift_between("1/2/3/4/5", "1/2/3/6/5") == Shift::timeline);
  CHECK(shift_between("1/2/3/4/5", "1/2/3/6/7") == Shift::elsewhere);
  CHECK(shift_between("1/2/3/4/5", "") == Shift::elsewhere);
  CHECK(shift_between("?", "1/2/3/4/5") == Shift::elsewhere);
  CHECK(shift_between("1.5", "1.5/7.8") == Shift::none);
  CHECK(shift_between("1.5", "1.6/7.8") == Shift::elsewhere);
  CHECK(shift_between("", "1.5/7.8") == Shift::elsewhere);
  CHECK(shift_between("1.5/7.8", "1.5/7.9") == Shift::elsewhere);
  CHECK(shift_between("1.5/7.8", "1.5/?") == Shift::none);
}

TEST_CASE("a witness moves only forwards", "[state]") {
  const WitnessHead before{9, {}, 4, 16, KeyState::active, Reuse::proven};
  const auto after = [&](std::uint64_t sequence, std::uint64_t next, std::uint64_t end,
                         Reuse reuse) {
    return moves_forward(before, {sequence, {}, next, end, KeyState::active, reuse});
  };
  CHECK(after(10, 5, 15, Reuse::accepted));
  CHECK(after(10, 20, 20, Reuse::proven));
  CHECK_FALSE(after(8, 4, 16, Reuse::proven));
  CHECK_FALSE(after(10, 3, 16, Reuse::proven));
  CHECK_FALSE(after(10, 4, 17, Reuse::proven));
  CHECK_FALSE(after(10, 4, 16, Reuse::none));
}

}  // namespace
}  // namespace hbsign::state
