#include "journal.h"

#include "bytes.h"

#define LABEL UINT32_C(0x4a524e4c) /* "JRNL" */
#define OPENING 0
#define FIRST_ROUND 1 /* Round 0 is only ever closed. */

static uint32_t closing(const hbs_flash* flash) { return flash->sector_size / HBS_FLASH_CELL - 1; }

static uint32_t offset_of(const hbs_flash* flash, uint32_t round, uint32_t cell) {
  return round % flash->journal_sectors * flash->sector_size + cell * HBS_FLASH_CELL;
}

/* The round and the cell, in place of the first 8 bytes of their seal. */
static void make_entry(uint32_t round, uint32_t cell, hbs_cell* entry) {
  const hbs_record record = {.label = {LABEL, round, cell}};
  hbs_record_seal(&record, entry);
  store_be32(entry->bytes, round);
  store_be32(entry->bytes + 4, cell);
}

static bool is_entry(const hbs_cell* found, uint32_t round, uint32_t cell) {
  hbs_cell entry;
  make_entry(round, cell, &entry);
  return memcmp(found, &entry, sizeof entry) == 0;
}

static void write_entry(const hbs_storage* storage, uint32_t round, uint32_t cell) {
  hbs_cell entry;
  make_entry(round, cell, &entry);
  hbs_cell_write(storage, offset_of(storage->flash, round, cell), &entry);
}

/* Programs an entry that an earlier call may have begun, or finished. It is not read back, since no
 * index rests on it alone, and a cell that is past mending must not stop the key. */
static void complete_entry(const hbs_storage* storage, uint32_t round, uint32_t cell) {
  const uint32_t offset = offset_of(storage->flash, round, cell);
  hbs_cell entry;
  hbs_cell_read(storage, offset, &entry);
  if (storage->flash->write_once && !hbs_cell_is_blank(&entry)) return;
  make_entry(round, cell, &entry);
  hbs_cell_program(storage, offset, &entry);
}

/* Rule 5. */
static void open_round(const hbs_storage* storage, uint32_t round) {
  write_entry(storage, round, OPENING);
  complete_entry(storage, round - 1, closing(storage->flash));
}

/* The same for a round whose opening reads as valid, and may yet be torn. */
static void complete_opening(const hbs_storage* storage, uint32_t round) {
  complete_entry(storage, round, OPENING);
  complete_entry(storage, round - 1, closing(storage->flash));
}

void hbs_journal_start(const hbs_storage* storage) { open_round(storage, FIRST_ROUND); }

/* Reads each cell once. Going backwards, few entries are new enough to be worth checking. */
static bool find_newest(const hbs_storage* storage, hbs_journal* journal) {
  const hbs_flash* flash = storage->flash;
  bool any = false;
  *journal = (hbs_journal){FIRST_ROUND, OPENING, OPENING + 1};
  for (uint32_t sector = 0; sector < flash->journal_sectors; sector++) {
    uint32_t used = 0; /* From here on the sector is blank. */
    for (uint32_t cell = closing(flash) + 1; cell-- > 0;) {
      hbs_cell found;
      hbs_cell_read(storage, sector * flash->sector_size + cell * HBS_FLASH_CELL, &found);
      if (hbs_cell_is_blank(&found)) continue;
      if (used == 0) used = cell + 1;

      const uint32_t round = load_be32(found.bytes);
      if (any && round <= journal->round) continue;
      if (round % flash->journal_sectors != sector || load_be32(found.bytes + 4) != cell) continue;
      if (!is_entry(&found, round, cell)) continue;
      any = true;
      *journal = (hbs_journal){round, cell, used < closing(flash) ? used : closing(flash)};
    }
  }
  return any;
}

bool hbs_journal_exists(const hbs_storage* storage) {
  hbs_journal journal;
  return find_newest(storage, &journal);
}

void hbs_journal_read(const hbs_storage* storage, hbs_journal* journal) {
  if (!find_newest(storage, journal)) hbs_storage_fail(storage, HBS_NO_KEY);
  if (journal->newest == closing(storage->flash)) hbs_storage_fail(storage, HBS_DAMAGED);
}

void hbs_journal_confirm_start(const hbs_storage* storage, const hbs_journal* journal) {
  const hbs_flash* flash = storage->flash;
  if (journal->round != FIRST_ROUND || journal->newest != OPENING) return;
  hbs_cell found;
  hbs_cell_read(storage, offset_of(flash, FIRST_ROUND - 1, closing(flash)), &found);
  if (!is_entry(&found, FIRST_ROUND - 1, closing(flash))) complete_opening(storage, FIRST_ROUND);
}

uint64_t hbs_journal_next_index(const hbs_flash* flash, const hbs_journal* journal) {
  const uint32_t indices_a_round = closing(flash) - 1;
  return (uint64_t)(journal->round - FIRST_ROUND) * indices_a_round + (journal->next - 1);
}

void hbs_journal_spend(const hbs_storage* storage, const hbs_journal* journal) {
  const hbs_flash* flash = storage->flash;
  if (journal->next < closing(flash)) {
    if (journal->newest == OPENING) complete_opening(storage, journal->round);
    write_entry(storage, journal->round, journal->next);
    return;
  }
  if (journal->round == UINT32_MAX) hbs_storage_fail(storage, HBS_EXHAUSTED);
  const uint32_t round = journal->round + 1;
  complete_entry(storage, journal->round, closing(flash) - 1); /* Rule 2. */
  hbs_storage_erase(storage, (hbs_region){offset_of(flash, round, OPENING), flash->sector_size});
  open_round(storage, round);
  write_entry(storage, round, OPENING + 1);
}
