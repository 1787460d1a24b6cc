#include "journal.h"

#include "bytes.h"

#define LABEL UINT32_C(0x4a524e4c) /* "JRNL" */
#define OPENING 0
#define FIRST_ROUND 1 /* Round 0 is only ever closed. */

/* Where rule 2 rests on closed rounds, one torn closing must not be able to stop the key. */
#define SECTORS_FOR_CLOSINGS 3

static uint32_t closing(const hbs_flash* flash) {
  return flash->sector_size / hbs_journal_spacing(flash) - 1;
}

static uint32_t offset_of(const hbs_flash* flash, uint32_t round, uint32_t cell) {
  return round % flash->journal_sectors * flash->sector_size + cell * hbs_journal_spacing(flash);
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

/* Makes firm an entry that an earlier call may have begun, or finished. It is not read back, since
 * no index rests on it alone, and a cell that is past mending must not stop the key.
 *
 * False if the flash does not allow it. A driver that rewrites a page would erase a firm entry. */
static bool complete_entry(const hbs_storage* storage, uint32_t round, uint32_t cell) {
  const uint32_t offset = offset_of(storage->flash, round, cell);
  hbs_cell entry;
  hbs_cell_read(storage, offset, &entry);
  if (storage->flash->write_once && !hbs_cell_is_blank(&entry)) return false;
  if (hbs_flash_has_pages(storage->flash) && is_entry(&entry, round, cell)) return false;
  make_entry(round, cell, &entry);
  hbs_cell_program(storage, offset, &entry);
  return true;
}

/* Rule 5. Even a torn entry shows that the next round has a firm one. */
static bool is_closed(const hbs_storage* storage, uint32_t round) {
  const hbs_flash* flash = storage->flash;
  return !hbs_storage_is_blank(storage, offset_of(flash, round, closing(flash)));
}

static void close_round(const hbs_storage* storage, uint32_t round) {
  (void)complete_entry(storage, round, closing(storage->flash));
}

static void open_round(const hbs_storage* storage, uint32_t round) {
  write_entry(storage, round, OPENING);
  close_round(storage, round - 1);
}

static bool can_program_again(const hbs_flash* flash) {
  return !flash->write_once && !hbs_flash_has_pages(flash);
}

/* The same for a round whose opening reads as valid, and may yet be torn. */
static void complete_opening(const hbs_storage* storage, uint32_t round) {
  (void)complete_entry(storage, round, OPENING);
  close_round(storage, round - 1);
}

/* Whether the round has a valid entry, other than its closing. */
static bool is_present(const hbs_storage* storage, uint32_t round) {
  for (uint32_t cell = OPENING; cell < closing(storage->flash); cell++) {
    hbs_cell found;
    hbs_cell_read(storage, offset_of(storage->flash, round, cell), &found);
    if (is_entry(&found, round, cell)) return true;
  }
  return false;
}

void hbs_journal_format(const hbs_storage* storage) {
  const hbs_flash* flash = storage->flash;
  if (!can_program_again(flash) && flash->journal_sectors < SECTORS_FOR_CLOSINGS) {
    hbs_storage_fail(storage, HBS_MISUSED);
  }
  hbs_storage_erase(storage, hbs_journal_region(flash));
  if (flash->write_once) return;
  /* A chip with error correction may refuse the second programming, or spoil the cell. The bytes
   * are no entry, and are not all zeros, which such chips accept as a special case. */
  hbs_cell trial;
  memset(&trial, 0x5a, sizeof trial);
  hbs_cell_write(storage, 0, &trial);
  hbs_cell_write(storage, 0, &trial);
  hbs_storage_erase(storage, (hbs_region){0, flash->sector_size});
}

void hbs_journal_start(const hbs_storage* storage) { open_round(storage, FIRST_ROUND); }

/* Reads each cell once. Going backwards, few entries are new enough to be worth checking. */
static bool find_newest(const hbs_storage* storage, hbs_journal* journal) {
  const hbs_flash* flash = storage->flash;
  const uint32_t spacing = hbs_journal_spacing(flash);
  bool any = false;
  *journal = (hbs_journal){FIRST_ROUND, OPENING, OPENING + 1};
  for (uint32_t sector = 0; sector < flash->journal_sectors; sector++) {
    uint32_t used = 0; /* From here on the sector is blank. */
    for (uint32_t cell = closing(flash) + 1; cell-- > 0;) {
      hbs_cell found;
      hbs_cell_read(storage, sector * flash->sector_size + cell * spacing, &found);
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

/* Whether the area holds an entry where this geometry would not put it. Its key must not be taken
 * for an empty flash, and overwritten. */
static bool has_misplaced_entry(const hbs_storage* storage) {
  const hbs_flash* flash = storage->flash;
  for (uint32_t at = 0; at < flash->size / HBS_FLASH_CELL; at++) {
    hbs_cell found;
    hbs_cell_read(storage, at * HBS_FLASH_CELL, &found);
    const uint32_t round = load_be32(found.bytes), cell = load_be32(found.bytes + 4);
    if (round < FIRST_ROUND || cell > at) continue; /* Spares nearly every cell the hash. */
    if (cell <= closing(flash) && offset_of(flash, round, cell) == at * HBS_FLASH_CELL) continue;
    if (is_entry(&found, round, cell)) return true;
  }
  return false;
}

bool hbs_journal_exists(const hbs_storage* storage) {
  hbs_journal journal;
  return find_newest(storage, &journal) || has_misplaced_entry(storage);
}

void hbs_journal_read(const hbs_storage* storage, hbs_journal* journal) {
  if (!find_newest(storage, journal)) {
    hbs_storage_fail(storage, has_misplaced_entry(storage) ? HBS_DAMAGED : HBS_NO_KEY);
  }
  if (journal->newest == closing(storage->flash)) hbs_storage_fail(storage, HBS_DAMAGED);
}

void hbs_journal_confirm_start(const hbs_storage* storage, hbs_journal* journal) {
  if (journal->round != FIRST_ROUND || journal->newest != OPENING) return;
  if (is_closed(storage, FIRST_ROUND - 1)) return;
  if (can_program_again(storage->flash)) {
    complete_opening(storage, FIRST_ROUND);
  } else { /* Only a fresh cell can be made firm. */
    hbs_journal_spend(storage, journal);
    hbs_journal_read(storage, journal);
  }
}

uint64_t hbs_journal_next_index(const hbs_flash* flash, const hbs_journal* journal) {
  const uint32_t indices_a_round = closing(flash) - 1;
  return (uint64_t)(journal->round - FIRST_ROUND) * indices_a_round + (journal->next - 1);
}

/* Rule 2, before the sector after that of the full round `newest` is erased. */
static bool secure_newer_rounds(const hbs_storage* storage, uint32_t newest) {
  const hbs_flash* flash = storage->flash;
  if (complete_entry(storage, newest, closing(flash) - 1)) return true;
  if (flash->journal_sectors < SECTORS_FOR_CLOSINGS) return true; /* No new key has so few. */
  if (newest < flash->journal_sectors) return true; /* The sector has never held an index. */
  const uint32_t oldest = newest + 1 - flash->journal_sectors;
  for (uint32_t round = oldest; round < newest; round++) {
    if (is_closed(storage, round)) return true;
  }
  return !is_present(storage, oldest); /* As after a cut in this very erase. */
}

void hbs_journal_spend(const hbs_storage* storage, const hbs_journal* journal) {
  const hbs_flash* flash = storage->flash;
  if (journal->next < closing(flash)) {
    const uint32_t before = journal->round - 1;
    if (journal->newest == OPENING && can_program_again(flash)) {
      complete_opening(storage, journal->round);
    }
    write_entry(storage, journal->round, journal->next);
    /* If that round is gone, its sector may have been erased for the next one. */
    if (!is_closed(storage, before) && is_present(storage, before)) close_round(storage, before);
    return;
  }
  if (journal->round == UINT32_MAX) hbs_storage_fail(storage, HBS_EXHAUSTED);
  if (!secure_newer_rounds(storage, journal->round)) hbs_storage_fail(storage, HBS_DAMAGED);
  const uint32_t round = journal->round + 1;
  hbs_storage_erase(storage, (hbs_region){offset_of(flash, round, OPENING), flash->sector_size});
  open_round(storage, round);
  write_entry(storage, round, OPENING + 1);
}
