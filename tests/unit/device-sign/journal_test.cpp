// The journal alone, which is fast enough for long runs of cuts in its smallest sectors.
#include "tests/unit/device-sign/device.hpp"

extern "C" {
#include "core/device-sign/src/journal.h"
}

namespace hbsign::test {
namespace {

struct Spent {
  hbs_status status = HBS_READY;
  std::uint64_t index = 0;
};

Spent spend(NorFlash& model) {
  Spent out;
  const hbs_flash flash = model.callbacks();
  const hbs_storage storage{&flash, &out.status};
  hbs_journal journal;
  hbs_journal_read(&storage, &journal);
  hbs_journal_spend(&storage, &journal);
  out.index = hbs_journal_next_index(&flash, &journal);
  return out;
}

NorFlash new_journal(std::uint32_t sector_size, std::uint32_t sectors, Chip chip = Chip::plain) {
  NorFlash model{sector_size * sectors, sector_size, sectors};
  if (chip == Chip::rewrites_pages) model.program_size = model.page_size = 64;
  hbs_status status = HBS_READY;
  const hbs_flash flash = model.callbacks();
  const hbs_storage storage{&flash, &status};
  hbs_journal_format(&storage);
  hbs_journal_start(&storage);
  REQUIRE(status == HBS_READY);
  model.chip = chip;  // Only now, since stored keys may be on such a chip with two sectors.
  model.write_once = chip == Chip::refuses_second_program;
  return model;
}

// Tries every run of `depth` more starts, each in either mood and cut anywhere or not at all.
// Gives the number of runs. `lowest` is above every index that has been used.
std::uint64_t explore(const NorFlash& before, std::uint64_t lowest, unsigned depth) {
  std::uint64_t runs = 0;
  for (const Mood mood : {Mood::programmed, Mood::erased}) {
    NorFlash whole = before;
    whole.restart(mood);
    const Spent spent = spend(whole);
    if (spent.status != HBS_READY || spent.index < lowest) FAIL("lost or reused: " << spent.index);
    runs += depth == 0 ? 1 : explore(whole, spent.index + 1, depth - 1);
    for (std::uint64_t cut = 0; depth > 0 && cut < whole.changes - before.changes; ++cut) {
      for (const Tear tear : {Tear::all_weak, Tear::barely_begun}) {
        NorFlash torn = before;
        torn.restart(mood);
        torn.cut_after(cut, tear);
        if (spend(torn).status == HBS_READY) FAIL("an index outlived a cut");
        runs += explore(torn, lowest, depth - 1);
      }
    }
  }
  return runs;
}

TEST_CASE("no run of cuts makes the journal repeat an index or stop", "[journal]") {
  const unsigned depth = sanitized ? 2 : campaign_rounds() > 1 ? 6 : 4;
  NorFlash model = new_journal(128, 2);
  for (std::uint64_t used = 0; used < 3; ++used) {
    CHECK(explore(model, used, depth) > std::uint64_t{1} << 2 * depth);
    REQUIRE(spend(model).index == used);
  }
}

TEST_CASE("a journal that is cut at most starts wastes at most one index a cut", "[journal]") {
  for (const std::uint32_t sectors : {2U, 3U}) {
    NorFlash model = new_journal(128, sectors);
    std::uint64_t lowest = 0, cuts = 0, used = 0;
    for (unsigned start = 0; start < (sanitized ? 5'000 : 100'000) * campaign_rounds(); ++start) {
      model.restart(moods.at(model.random() % moods.size()));
      model.cut_after(model.random() % 6 * (model.random() % 2),
                      tears.at(model.random() % tears.size()));
      const Spent spent = spend(model);
      if (!model.has_power()) {
        ++cuts;
        continue;
      }
      if (spent.status != HBS_READY || spent.index < lowest || spent.index > lowest + cuts) {
        FAIL("start " << start << " gave " << spent.index << " after " << lowest);
      }
      // A cut may have torn the next cell too, which then read as erased.
      cuts = std::min<std::uint64_t>(cuts - (spent.index - lowest), 1);
      lowest = spent.index + 1;
      ++used;
    }
    CHECK(used > 500);
  }
}

// Five cells a sector, on flash where a valid entry cannot be programmed again.
NorFlash new_awkward_journal(std::uint32_t sectors, Chip chip) {
  return new_journal(chip == Chip::rewrites_pages ? 320 : 160, sectors, chip);
}

TEST_CASE("flash that cannot program an entry again repeats no index in any run of cuts",
          "[journal]") {
  const Chip chip = GENERATE(Chip::refuses_second_program, Chip::rewrites_pages);
  const std::uint32_t sectors = GENERATE(3U, 4U);
  const NorFlash fresh = new_awkward_journal(sectors, chip);
  std::uint64_t used = 0;
  for (unsigned life = 0; life < (sanitized ? 10 : 300) * campaign_rounds(); ++life) {
    NorFlash model = fresh;
    model.random.seed(life);
    std::uint64_t lowest = 0;
    for (unsigned start = 0; start < 100; ++start) {
      model.restart(moods.at(model.random() % moods.size()));
      if (model.random() % 4 != 0) {
        model.cut_after(model.random() % 4, tears.at(model.random() % tears.size()));
      }
      const Spent spent = spend(model);
      if (spent.status != HBS_READY) continue;
      if (spent.index < lowest) FAIL("life " << life << " gave " << spent.index << " again");
      lowest = spent.index + 1;
      ++used;
    }
  }
  CHECK(used > 100);
}

TEST_CASE("rounds in which every entry may be torn are not trusted to replace a firm one",
          "[journal]") {
  const Chip chip = GENERATE(Chip::refuses_second_program, Chip::rewrites_pages);
  const unsigned erases_a_program = chip == Chip::rewrites_pages ? 1 : 0;
  NorFlash model = new_awkward_journal(3, chip);
  for (std::uint64_t index = 0; index < 3; ++index) REQUIRE(spend(model).index == index);
  // The opening and all three indices, of both other sectors.
  for (const unsigned sector_erases : {1U, 0U, 0U, 0U, 1U, 0U, 0U, 0U}) {
    model.cut_after(sector_erases + erases_a_program, Tear::all_weak);
    REQUIRE(spend(model).status == HBS_FLASH_FAILED);
    model.restart(Mood::programmed);
  }
  const std::uint64_t changes = model.changes;
  CHECK(spend(model).status == HBS_DAMAGED);
  CHECK(model.changes == changes);
}

TEST_CASE("flash that cannot program an entry again survives any one cut", "[journal]") {
  const Chip chip = GENERATE(Chip::refuses_second_program, Chip::rewrites_pages);
  NorFlash before = new_awkward_journal(chip == Chip::rewrites_pages ? 3 : GENERATE(2U, 3U), chip);
  for (std::uint64_t used = 0; used < 11; ++used) {
    for (unsigned trial = 0; trial < 8 * tears.size() * (sanitized ? 1 : 10); ++trial) {
      NorFlash model = before;
      model.random.seed(trial);
      model.cut_after(trial % 8, tears.at(trial / 8 % tears.size()));
      std::uint64_t lowest = used + (spend(model).status == HBS_READY);
      for (unsigned spent_since = 0, refusals = 0; spent_since < 8;) {
        model.restart(moods.at(model.random() % moods.size()));
        const Spent spent = spend(model);  // The chip may refuse a weak cell that read as erased.
        if (spent.status == HBS_FLASH_FAILED && ++refusals < 8) continue;
        if (spent.status != HBS_READY || spent.index < lowest) FAIL(used << ", trial " << trial);
        lowest = spent.index + 1;
        ++spent_since;
      }
    }
    REQUIRE(spend(before).index == used);
  }
}

TEST_CASE("the journal wears its sectors evenly, with one erase for each that it fills",
          "[journal]") {
  NorFlash model = new_journal(512, 5);
  model.erases.assign(5, 0);
  for (std::uint64_t index = 0; index < 14 * (5 * 8 + 1); ++index)
    REQUIRE(spend(model).index == index);
  CHECK(model.erases == std::vector<std::uint64_t>(5, 8));
}

TEST_CASE("a flipped bit anywhere in the journal brings no index back", "[journal]") {
  NorFlash model = new_journal(160, 2);
  for (std::uint64_t used = 1; used < 9; ++used) {
    REQUIRE(spend(model).status == HBS_READY);
    for (std::uint32_t offset = 0; offset < 320; offset += HBS_FLASH_CELL) {
      for (const unsigned bit : {0U, 24U, 56U, 255U}) {
        NorFlash rotten = model;
        rotten.flip_bit(offset, bit);
        const Spent spent = spend(rotten);
        REQUIRE((spent.status == HBS_READY ? spent.index >= used : spent.status != HBS_NO_KEY));
      }
    }
  }
}

TEST_CASE("a journal that has lost its newest sector refuses to go on", "[journal]") {
  for (const std::uint32_t sectors : {2U, 3U}) {
    NorFlash model = new_journal(160, sectors);
    for (std::uint32_t index = 0; index < 12; ++index) {
      for (std::uint64_t cut = 0; cut < 6; ++cut) {  // Even if a cut came before.
        NorFlash damaged = model;
        damaged.cut_after(cut, Tear::untouched);
        Spent last = spend(damaged);
        damaged.restart(Mood::erased);
        if (last.status != HBS_READY) last = spend(damaged);
        REQUIRE((last.status == HBS_READY && last.index == index));
        damaged.erase((index / 3 + 1) % sectors * 160);
        REQUIRE(spend(damaged).status == HBS_DAMAGED);
      }
      REQUIRE(spend(model).index == index);
    }
  }
}

TEST_CASE("flash that says it has programmed, and has not, gives no index", "[journal]") {
  NorFlash model = new_journal(160, 2);
  for (std::uint64_t index = 0; index < 8; ++index) {
    NorFlash worn = model;
    worn.keeps_programs = false;
    REQUIRE(spend(worn).status == HBS_FLASH_FAILED);
    REQUIRE(spend(model).index == index);
  }
}

}  // namespace
}  // namespace hbsign::test
