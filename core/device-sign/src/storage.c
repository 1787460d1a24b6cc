#include "storage.h"

#include "bytes.h"

void hbs_storage_fail(const hbs_storage* storage, hbs_status failure) {
  if (hbs_storage_ok(storage)) *storage->status = failure;
}

void hbs_cell_read(const hbs_storage* storage, uint32_t offset, hbs_cell* cell) {
  const hbs_flash* flash = storage->flash;
  if (hbs_storage_ok(storage) && flash->read(flash->context, offset, cell->bytes)) return;
  hbs_storage_fail(storage, HBS_FLASH_FAILED);
  memset(cell, 0, sizeof *cell);
}

void hbs_cell_program(const hbs_storage* storage, uint32_t offset, const hbs_cell* cell) {
  const hbs_flash* flash = storage->flash;
  if (hbs_storage_ok(storage) && flash->program(flash->context, offset, cell->bytes)) return;
  hbs_storage_fail(storage, HBS_FLASH_FAILED);
}

/* Takes the same time wherever they differ, since a cell may hold the seed. */
static bool flash_holds(const hbs_storage* storage, uint32_t offset, const hbs_cell* expected) {
  hbs_cell found;
  uint32_t difference = 0;
  hbs_cell_read(storage, offset, &found);
  for (size_t i = 0; i < HBS_FLASH_CELL / 4; i++) difference |= found.words[i] ^ expected->words[i];
  return hbs_storage_ok(storage) && difference == 0;
}

void hbs_cell_write(const hbs_storage* storage, uint32_t offset, const hbs_cell* cell) {
  hbs_cell_program(storage, offset, cell);
  if (!flash_holds(storage, offset, cell)) hbs_storage_fail(storage, HBS_FLASH_FAILED);
}

static size_t within_a_cell(size_t size) { return size < HBS_FLASH_CELL ? size : HBS_FLASH_CELL; }

void hbs_storage_read(const hbs_storage* storage, uint32_t offset, uint8_t* data, size_t size) {
  for (uint32_t at = 0; at < size; at += HBS_FLASH_CELL) {
    hbs_cell cell;
    hbs_cell_read(storage, offset + at, &cell);
    memcpy(data + at, cell.bytes, within_a_cell(size - at));
  }
}

void hbs_storage_write(const hbs_storage* storage, uint32_t offset, const uint8_t* data,
                       size_t size) {
  for (uint32_t at = 0; at < size; at += HBS_FLASH_CELL) {
    const size_t part = within_a_cell(size - at);
    hbs_cell cell;
    memcpy(cell.bytes, data + at, part);
    memset(cell.bytes + part, 0xff, HBS_FLASH_CELL - part);
    hbs_cell_write(storage, offset + at, &cell);
  }
}

bool hbs_storage_is_blank(const hbs_storage* storage, uint32_t offset) {
  hbs_cell found;
  hbs_cell_read(storage, offset, &found);
  return hbs_cell_is_blank(&found);
}

static void erase_sector(const hbs_storage* storage, uint32_t offset) {
  const hbs_flash* flash = storage->flash;
  bool erased = flash->erase(flash->context, offset);
  for (uint32_t at = 0; erased && at < flash->sector_size; at += HBS_FLASH_CELL) {
    erased = hbs_storage_is_blank(storage, offset + at);
  }
  if (!erased) hbs_storage_fail(storage, HBS_FLASH_FAILED);
}

void hbs_storage_erase(const hbs_storage* storage, hbs_region region) {
  const uint32_t sector_size = storage->flash->sector_size;
  for (uint32_t sector = region.size / sector_size; sector > 0 && hbs_storage_ok(storage);) {
    erase_sector(storage, region.offset + --sector * sector_size);
  }
}

void hbs_record_seal(const hbs_record* record, hbs_cell* seal) {
  hbs_hash_state state;
  uint8_t label[sizeof record->label];
  for (size_t i = 0; i < sizeof label / 4; i++) store_be32(label + 4 * i, record->label[i]);
  hbs_sha256.init(&state);
  hbs_sha256.update(&state, label, sizeof label);
  for (size_t i = 0; i < HBS_RECORD_FIELDS; i++) {
    hbs_sha256.update(&state, record->fields[i].data, record->fields[i].size);
  }
  hbs_sha256.finish(&state, seal->bytes, sizeof seal->bytes);
}

void hbs_record_write(const hbs_storage* storage, uint32_t offset, const hbs_record* record) {
  for (size_t i = 0; i < HBS_RECORD_FIELDS; i++) {
    hbs_storage_write(storage, offset, record->fields[i].data, record->fields[i].size);
    offset += hbs_in_cells(record->fields[i].size);
  }
  hbs_cell seal;
  hbs_record_seal(record, &seal);
  hbs_cell_write(storage, offset, &seal);
}

bool hbs_record_read(const hbs_storage* storage, uint32_t offset, const hbs_record* record) {
  for (size_t i = 0; i < HBS_RECORD_FIELDS; i++) {
    hbs_storage_read(storage, offset, record->fields[i].data, record->fields[i].size);
    offset += hbs_in_cells(record->fields[i].size);
  }
  hbs_cell seal;
  hbs_record_seal(record, &seal);
  return flash_holds(storage, offset, &seal);
}
