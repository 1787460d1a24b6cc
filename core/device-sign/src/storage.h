/* Cells, byte strings and sealed records in the caller's flash. */
#ifndef HBS_STORAGE_H
#define HBS_STORAGE_H

#include "hbs/sign.h"

/* Failure is sticky, as in the engine. Unless `*status` is HBS_READY, no callback is called, and
 * reads give zeros. So nothing is erased or programmed on the strength of a step that failed. */
typedef struct hbs_storage {
  const hbs_flash* flash;
  hbs_status* status;
} hbs_storage;

typedef union hbs_cell {
  uint8_t bytes[HBS_FLASH_CELL];
  uint32_t words[HBS_FLASH_CELL / 4];
} hbs_cell;

static inline bool hbs_cell_is_blank(const hbs_cell* cell) {
  for (size_t i = 0; i < HBS_FLASH_CELL / 4; i++) {
    if (cell->words[i] != UINT32_MAX) return false;
  }
  return true;
}

static inline bool hbs_storage_ok(const hbs_storage* storage) {
  return *storage->status == HBS_READY;
}

/* Records `failure`, unless an earlier one stands. */
void hbs_storage_fail(const hbs_storage* storage, hbs_status failure);

void hbs_cell_read(const hbs_storage* storage, uint32_t offset, hbs_cell* cell);
void hbs_cell_program(const hbs_storage* storage, uint32_t offset, const hbs_cell* cell);
/* Programs, and fails unless the cell then reads back. */
void hbs_cell_write(const hbs_storage* storage, uint32_t offset, const hbs_cell* cell);

HBS_NODISCARD bool hbs_storage_is_blank(const hbs_storage* storage, uint32_t offset);

/* Whether programming one cell puts its neighbours at risk, and its own earlier bytes. */
static inline bool hbs_flash_has_pages(const hbs_flash* flash) {
  return flash->program_size > HBS_FLASH_CELL;
}

/* The room that `size` bytes take, in whole cells. */
static inline uint32_t hbs_in_cells(size_t size) {
  return (uint32_t)(size + HBS_FLASH_CELL - 1) / HBS_FLASH_CELL * HBS_FLASH_CELL;
}

void hbs_storage_read(const hbs_storage* storage, uint32_t offset, uint8_t* data, size_t size);
void hbs_storage_write(const hbs_storage* storage, uint32_t offset, const uint8_t* data,
                       size_t size);

/* Whole sectors. */
typedef struct hbs_region {
  uint32_t offset;
  uint32_t size;
} hbs_region;

/* Erases the last sector first, and fails unless each then reads as blank: a write-protected chip
 * may ignore an erase, and some chips erase to zeros. */
void hbs_storage_erase(const hbs_storage* storage, hbs_region region);

/* A record is its fields, each in whole cells, and then a seal: the SHA-256 of the label and the
 * fields. The label is not stored; it says what the reader expects. A seal shows damage and torn
 * writes, and is no defence against someone who can write the flash. */
#define HBS_RECORD_FIELDS 3
typedef struct hbs_record {
  uint32_t label[3];
  struct {
    uint8_t* data;
    size_t size; /* 0 if unused. */
  } fields[HBS_RECORD_FIELDS];
} hbs_record;

void hbs_record_seal(const hbs_record* record, hbs_cell* seal);
void hbs_record_write(const hbs_storage* storage, uint32_t offset, const hbs_record* record);

/* Fills the fields. True if what they now hold is sealed, whatever a later read might give. */
HBS_NODISCARD bool hbs_record_read(const hbs_storage* storage, uint32_t offset,
                                   const hbs_record* record);

#endif
