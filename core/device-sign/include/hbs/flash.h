/* The flash that holds one key of the signer for devices. docs/device-signing.md has its layout. */
#ifndef HBS_FLASH_H
#define HBS_FLASH_H

#include <stdbool.h>
#include <stdint.h>

#include "hbs/config.h"

HBS_BEGIN_C

/* All reading and programming is of one cell: this many bytes, at a multiple of that offset. */
#define HBS_FLASH_CELL 32

/* NOR flash: erasing sets a sector's bytes to 0xff, and programming clears bits. Offsets count from
 * the start of the key's area. The buffers are aligned for uint32_t.
 *
 * A callback returns true once its work is complete and would outlast a loss of power; false ends
 * the call with HBS_FLASH_FAILED. Power may fail at any moment. The cell or sector that was being
 * changed may then read differently each time, but no other may be affected. */
typedef struct hbs_flash {
  void* context; /* Passed to every callback. */

  /* Reads the flash itself, not a cache of what was programmed. A cell that fails the chip's error
   * correction is no failure: give zeros for it. A chip that is busy or absent is one, and its 0xff
   * must not be passed on: an entry that reads as erased gives its index again. */
  bool (*read)(void* context, uint32_t offset, uint8_t cell[HBS_FLASH_CELL]);

  /* A cell of the journal may be given the same bytes again, in case the first time was cut short.
   */
  bool (*program)(void* context, uint32_t offset, const uint8_t cell[HBS_FLASH_CELL]);

  bool (*erase)(void* context, uint32_t offset); /* The sector that starts there. */

  uint32_t size; /* Of the area: see hbs_sign_sizes(). */

  /* These two are fixed for the life of a key. With others it reads as damaged, or as absent. */
  uint32_t sector_size;     /* A whole number of cells, at least 4. */
  uint32_t journal_sectors; /* At least 2. They share the wear of counting signatures. */

  /* For a chip that cannot program a cell twice. Only cells that read as erased are then
   * programmed, and the chip must accept those. That is proof against single cuts, but not against
   * every run of them. */
  bool write_once;
} hbs_flash;

HBS_END_C

#endif
