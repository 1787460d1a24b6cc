#include "key.h"

#include "bytes.h"
#include "journal.h"

/* The key is two records: the spec, and then the root and the seed, whose sizes the spec gives. */
#define SPEC_LABEL UINT32_C(0x53504331) /* "SPC1". Another layout would take another label. */
#define SEED_LABEL UINT32_C(0x53454544) /* "SEED" */
#define SPEC_SIZE (3 + 8 * HBS_MAX_HSS_LEVELS) /* Scheme, cache height, seed size; the sets. */
#define SPEC_ROOM (4 * HBS_FLASH_CELL)
#define SEED_ROOM (9 * HBS_FLASH_CELL) /* For n = 64, so that no build option moves anything. */

#define MIN_ENTRIES_A_SECTOR 4

bool hbs_geometry_is_valid(const hbs_flash* flash) {
  const uint32_t page = flash->program_size, spacing = hbs_journal_spacing(flash);
  return page != 0 && (page & (page - 1)) == 0 && flash->sector_size % spacing == 0 &&
         flash->sector_size / spacing >= MIN_ENTRIES_A_SECTOR && flash->journal_sectors >= 2 &&
         (uint64_t)flash->journal_sectors * flash->sector_size <= INT32_MAX;
}

static uint32_t in_sectors(const hbs_flash* flash, uint32_t size) {
  return size + (flash->sector_size - size % flash->sector_size) % flash->sector_size;
}

hbs_region hbs_key_region(const hbs_flash* flash) {
  return (hbs_region){hbs_journal_region(flash).size, in_sectors(flash, SPEC_ROOM + SEED_ROOM)};
}

static bool find_set(const hbs_shape* shape, uint32_t level, hbs_params* out) {
  const hbs_key_spec* spec = &shape->spec;
  const uint32_t entry = spec->scheme == HBS_HSS ? level : 0;
  return hbs_params_find(spec->scheme == HBS_HSS ? HBS_LMS : spec->scheme, spec->sets[entry].type,
                         spec->sets[entry].ots_type, shape->options, out);
}

/* Moves `layout` on to `level` from the one above it, or from zeros. The offsets in flash mean
 * something only once hbs_shape_init() has accepted the shape. */
static void step_down(const hbs_shape* shape, uint32_t level, hbs_level_layout* layout) {
  const hbs_params* params = &layout->params;
  const size_t above = level == 0 ? 0 : layout->path + (size_t)params->height * params->n;
  (void)find_set(shape, level, &layout->params); /* count_levels() has found it before. */
  const size_t n = params->n, values = params->chains * n, path = params->height * n;

  if (hbs_shape_is_lms(shape)) {
    /* RFC 8554, Sections 5.4 and 6.2: Nspk or this tree's key, then q, the LM-OTS type and C. */
    const size_t before = level > 0 ? hbs_key_size(params) : shape->spec.scheme == HBS_HSS ? 4 : 0;
    layout->values = above + before + 8 + n;
    layout->path = layout->values + values + 4;
  } else {
    /* RFC 8391, Section 4.2.3: idx_sig and r, then the layers from the bottom up. */
    layout->values = hbs_index_size(params) + n + (shape->levels - 1 - level) * (values + path);
    layout->path = layout->values + values;
  }

  const uint32_t wanted = shape->spec.cache_height;
  layout->cache_height = wanted < params->height ? wanted : params->height;
  layout->height_below = (level == 0 ? shape->height : layout->height_below) - params->height;
  const uint32_t nodes = (UINT32_C(2) << (params->height - layout->cache_height)) - 2;
  const uint32_t link = hbs_in_cells(values) + hbs_in_cells(path) + hbs_in_cells(n);
  const hbs_region last = level == 0 ? hbs_key_region(shape->flash) : layout->link;
  layout->cache.offset = last.offset + last.size;
  layout->cache.size = in_sectors(shape->flash, nodes * hbs_in_cells(n));
  layout->link.offset = layout->cache.offset + layout->cache.size;
  layout->link.size =
      level + 1 == shape->levels ? 0 : in_sectors(shape->flash, link + HBS_FLASH_CELL);
}

void hbs_lay_out_level(const hbs_shape* shape, uint32_t level, hbs_level_layout* out) {
  memset(out, 0, sizeof *out);
  for (uint32_t i = 0; i <= level; i++) step_down(shape, i, out);
}

/* Finds the levels and their height. A child's seed is a hash of its parent's, so one level with a
 * weaker hash would weaken all those below. */
static bool count_levels(hbs_shape* shape) {
  const hbs_key_spec* spec = &shape->spec;
  hbs_params top, params;
  if (!find_set(shape, 0, &top)) return false;
  shape->n = top.n;
  shape->levels = top.layers;
  shape->height = (uint32_t)top.height * top.layers;
  for (uint32_t i = 1; i < HBS_MAX_HSS_LEVELS; i++) {
    if (spec->sets[i].type == 0 && spec->sets[i].ots_type == 0) continue;
    if (spec->scheme != HBS_HSS || i != shape->levels || !find_set(shape, i, &params)) return false;
    if (params.hash != top.hash || params.n != top.n || top.n < HBS_LMS_ID_SIZE) return false;
    shape->levels++;
    shape->height += params.height;
  }
  return true;
}

hbs_status hbs_shape_init(hbs_shape* shape, const hbs_signer* signer, const hbs_key_spec* spec) {
  memset(shape, 0, sizeof *shape);
  shape->spec = *spec;
  shape->options = signer->options;
  shape->flash = &signer->flash;
  if (!count_levels(shape)) return HBS_UNSUPPORTED;

  hbs_level_layout layout;
  memset(&layout, 0, sizeof layout);
  uint64_t flash =
      (uint64_t)hbs_key_region(shape->flash).offset + hbs_key_region(shape->flash).size;
  for (uint32_t level = 0; level < shape->levels; level++) {
    step_down(shape, level, &layout);
    /* Up to 2 GiB, the size of a cache has not wrapped. */
    const uint32_t rows = layout.params.height - layout.cache_height;
    if (((uint64_t)hbs_in_cells(shape->n) << rows) > INT32_MAX / 2 + 1) return HBS_TOO_LARGE;
    flash += (uint64_t)layout.cache.size + layout.link.size;
    const size_t end = layout.path + layout.params.height * shape->n;
    if (end > shape->sizes.signature) shape->sizes.signature = end;
  }
  shape->sizes.seed = hbs_shape_is_lms(shape) ? shape->n + HBS_LMS_ID_SIZE : 3 * shape->n;
  shape->sizes.flash = (uint32_t)flash;
  return flash > UINT32_MAX ? HBS_TOO_LARGE : HBS_READY;
}

bool hbs_seed_fits(const hbs_shape* shape, size_t seed_size) {
  return seed_size == shape->sizes.seed ||
         (hbs_shape_is_lms(shape) && seed_size == 32 + HBS_LMS_ID_SIZE);
}

/* The labels bind the geometry, with another of which the journal would be misread. */
static hbs_record spec_record(const hbs_flash* flash, uint8_t bytes[SPEC_SIZE]) {
  return (hbs_record){{SPEC_LABEL, flash->sector_size, flash->journal_sectors},
                      {{bytes, SPEC_SIZE}}};
}

static hbs_record seed_record(hbs_private_key* key) {
  const hbs_flash* flash = key->shape.flash;
  return (hbs_record){{SEED_LABEL, hbs_flash_has_pages(flash) ? flash->program_size : 0, 0},
                      {{key->root, key->shape.n}, {key->seed, key->seed_size}}};
}

void hbs_key_store(const hbs_storage* storage, hbs_private_key* key) {
  const hbs_key_spec* spec = &key->shape.spec;
  uint8_t bytes[SPEC_SIZE] = {spec->scheme, spec->cache_height, (uint8_t)key->seed_size};
  for (size_t i = 0; i < HBS_MAX_HSS_LEVELS; i++) {
    store_be32(bytes + 3 + 8 * i, spec->sets[i].type);
    store_be32(bytes + 7 + 8 * i, spec->sets[i].ots_type);
  }
  const uint32_t offset = hbs_key_region(storage->flash).offset;
  hbs_record record = spec_record(storage->flash, bytes);
  hbs_record_write(storage, offset, &record);
  record = seed_record(key);
  hbs_record_write(storage, offset + SPEC_ROOM, &record);
}

void hbs_key_load(const hbs_storage* storage, const hbs_signer* signer, hbs_private_key* key) {
  const uint32_t offset = hbs_key_region(storage->flash).offset;
  uint8_t bytes[SPEC_SIZE];
  hbs_record record = spec_record(storage->flash, bytes);
  if (!hbs_record_read(storage, offset, &record)) {
    hbs_storage_fail(storage, HBS_DAMAGED);
    return;
  }
  hbs_key_spec spec = {.scheme = bytes[0], .cache_height = bytes[1]};
  for (size_t i = 0; i < HBS_MAX_HSS_LEVELS; i++) {
    spec.sets[i].type = load_be32(bytes + 3 + 8 * i);
    spec.sets[i].ots_type = load_be32(bytes + 7 + 8 * i);
  }
  key->seed_size = bytes[2];
  const hbs_status status = hbs_shape_init(&key->shape, signer, &spec);
  if (status != HBS_READY) {
    hbs_storage_fail(storage, status);
    return;
  }
  if (key->shape.sizes.flash > storage->flash->size) hbs_storage_fail(storage, HBS_TOO_LARGE);
  record = seed_record(key);
  if (!hbs_seed_fits(&key->shape, key->seed_size) ||
      !hbs_record_read(storage, offset + SPEC_ROOM, &record)) {
    hbs_storage_fail(storage, HBS_DAMAGED);
  }
}
