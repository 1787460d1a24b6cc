/* The count of spent indices, in a ring of sectors at the start of the flash.
 *
 * Round r of the journal fills sector r mod S. Its first cell opens the round, its last cell closes
 * it, and each cell between stands for one index. An entry is its own round and cell number with a
 * check, so a cell can receive only one value between two erases. On flash whose pages are larger
 * than a cell, the journal uses only the first cell of each page.
 *
 * An entry whose programming was cut short may read as valid, as erased or as neither, and
 * differently each time. One that was programmed to the end is firm: it stays valid until its
 * sector is erased. No index is used twice, because of three rules:
 *
 *  1. An index is used only after this very call has made its entry firm. The next index lies
 *     beyond every valid entry.
 *  2. The oldest round is erased only if a later one is known to have a firm entry, which then
 *     stands for all earlier ones. The call programs the entry of the last index once more, to be
 *     sure. Where the flash does not allow that, it looks for a closed round (rule 5).
 *  3. A round is opened only after this very call has erased its sector to the end. A sector with
 *     no valid entry of the new round is erased again, however blank it looks. If that erase is
 *     torn, it can spoil only a torn opening.
 *
 * Two more guard against flash that loses what was programmed properly:
 *
 *  4. After the newest valid entry, a cell that is not blank counts as spent.
 *  5. A round is closed by a call that has made an entry of the next one firm, and before that one
 *     gives an index. If the newest entry closes a round, a sector has been lost, and the journal
 *     refuses to go on. */
#ifndef HBS_JOURNAL_H
#define HBS_JOURNAL_H

#include "storage.h"

typedef struct hbs_journal {
  uint32_t round;  /* Of the newest valid entry, */
  uint32_t newest; /* and its cell. */
  uint32_t next;   /* The cell for the next index; the closing one if the round is full. */
} hbs_journal;

static inline hbs_region hbs_journal_region(const hbs_flash* flash) {
  return (hbs_region){0, flash->journal_sectors * flash->sector_size};
}

/* The bytes from one entry to the next. */
static inline uint32_t hbs_journal_spacing(const hbs_flash* flash) {
  return hbs_flash_has_pages(flash) ? flash->program_size : HBS_FLASH_CELL;
}

/* Erases the region, and fails unless the flash can do what the journal will ask of it. */
void hbs_journal_format(const hbs_storage* storage);

/* Writes the first entries, into a region that this call has formatted. */
void hbs_journal_start(const hbs_storage* storage);

/* False if the whole area holds no valid entry, of this geometry or of another. */
HBS_NODISCARD bool hbs_journal_exists(const hbs_storage* storage);

/* Fails with HBS_NO_KEY if no journal exists, and with HBS_DAMAGED by rule 5 or if it was made for
 * another geometry. */
void hbs_journal_read(const hbs_storage* storage, hbs_journal* journal);

/* Completes an hbs_journal_start() that may have been cut short, and updates `journal`. */
void hbs_journal_confirm_start(const hbs_storage* storage, hbs_journal* journal);

uint64_t hbs_journal_next_index(const hbs_flash* flash, const hbs_journal* journal);

/* Spends the next index of a journal that has just been read. Use it only if no failure stands. */
void hbs_journal_spend(const hbs_storage* storage, const hbs_journal* journal);

#endif
