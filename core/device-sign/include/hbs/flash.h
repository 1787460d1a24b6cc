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
 * the call with HBS_FLASH_FAILED. Power may fail at any moment. The page (see `program_size`) or
 * sector that was being changed may then read differently each time, but no other may be affected.
 */
typedef struct hbs_flash {
  void* context; /* Passed to every callback. */

  /* Reads the flash itself, not a cache of what was programmed. An erased cell must give 0xff,
   * whatever the chip makes of it. Any other that fails the chip's error correction is no failure:
   * give zeros for it. A chip that is busy or absent is one, and its 0xff must not be passed on: an
   * entry that reads as erased gives its index again. */
  bool (*read)(void* context, uint32_t offset, uint8_t cell[HBS_FLASH_CELL]);

  /* Unless `write_once` is set, a cell of the journal may be given the same bytes again, in case
   * the first time was cut short. Key generation tries that. */
  bool (*program)(void* context, uint32_t offset, const uint8_t cell[HBS_FLASH_CELL]);

  bool (*erase)(void* context, uint32_t offset); /* The sector that starts there. */

  uint32_t size; /* Of the area, all of which belongs to the signer: see hbs_sign_sizes(). */

  /* These two are fixed for the life of a key. With others it reads as damaged. */
  uint32_t sector_size; /* A whole number of cells and of pages, and at least 4 of each. */
  /* They share the wear of counting signatures. At least 2, and for a new key at least 3 with
   * `write_once` or with pages larger than a cell. */
  uint32_t journal_sectors;

  /* For a chip that cannot program a cell twice. Only cells that read as erased are then
   * programmed, and the chip must accept those. */
  bool write_once;

  /* The size of a page: the bytes that `program` writes as one, and that a loss of power can
   * therefore spoil together. It is 4 for a chip that programs words, and 512 for a driver that
   * reads, erases and rewrites 512 bytes to change a cell. Required, and a power of two. A value
   * above HBS_FLASH_CELL is fixed for the life of a key, too. */
  uint32_t program_size;
} hbs_flash;

HBS_END_C

#endif
