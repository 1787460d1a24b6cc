/* The public calls: the order of their steps, and the wiping that ends each. */
#include "bytes.h"
#include "hbs/verify.h"
#include "hierarchy.h"
#include "journal.h"

/* How much stack is cleared below a public call, where hash functions and callbacks have left
 * secrets. Raise it for a build or a back end with deeper frames than those that we test. */
#ifndef HBS_SIGN_WIPED_STACK
/* Firmware with a C library is hosted too, and has no such stack. */
#if __STDC_HOSTED__ && (defined(__unix__) || defined(__APPLE__) || defined(_WIN32))
#define HBS_SIGN_WIPED_STACK 16384
#elif HBS_WITH_SHA512
#define HBS_SIGN_WIPED_STACK 2560
#elif HBS_WITH_SHAKE
#define HBS_SIGN_WIPED_STACK 1920
#else
#define HBS_SIGN_WIPED_STACK 1536
#endif
#endif

/* Through a volatile pointer, so that the compiler cannot drop it as a dead store. */
static void wipe(void* memory, size_t size) {
  void* (*volatile set_bytes)(void*, int, size_t) = memset;
  if (size != 0) set_bytes(memory, 0, size);
}

/* Never inlined, and nor are the steps that precede it, so that `area` lies where their frames lay.
 */
static HBS_NOINLINE void wipe_stack(void) {
  uint32_t area[HBS_SIGN_WIPED_STACK / 4];
  wipe(area, sizeof area);
}

static HBS_NOINLINE void begin_call(hbs_call* call, const hbs_signer* signer, uint8_t* signature) {
  const hbs_flash* flash = &signer->flash;
  memset(call, 0, sizeof *call);
  call->signer = signer;
  call->backend = signer->backend;
#ifdef HBS_DEFAULT_SIGN_BACKEND
  if (call->backend == NULL) call->backend = &HBS_DEFAULT_SIGN_BACKEND;
#endif
  call->signature = signature;
  call->storage = (hbs_storage){flash, &call->engine.status};
  hbs_engine_init(&call->engine, signer->options == NULL ? NULL : signer->options->backend);
  if (!hbs_geometry_is_valid(flash) || !flash->read || !flash->program || !flash->erase) {
    hbs_engine_fail(&call->engine, HBS_MISUSED);
  } else if (flash->size < (uint64_t)hbs_key_region(flash).offset + hbs_key_region(flash).size) {
    hbs_engine_fail(&call->engine, HBS_TOO_LARGE);
  }
}

static hbs_status end_call(hbs_call* call) {
  const hbs_sign_backend* backend = call->backend;
  const hbs_status status = call->engine.status;
  if (backend != NULL && backend->wipe != NULL) backend->wipe(backend->context);
  wipe(call, sizeof *call);
  wipe_stack();
  return status;
}

/* Fails with `failure` unless `condition` holds. True if no failure stands. */
static bool require(hbs_call* call, bool condition, hbs_status failure) {
  if (!condition) hbs_engine_fail(&call->engine, failure);
  return hbs_call_ok(call);
}

hbs_status hbs_sign_sizes(const hbs_signer* signer, const hbs_key_spec* spec, hbs_sizes* out) {
  if (!hbs_geometry_is_valid(&signer->flash)) return HBS_MISUSED;
  hbs_shape shape;
  const hbs_status status = hbs_shape_init(&shape, signer, spec);
  if (status == HBS_READY) *out = shape.sizes;
  return status;
}

/* A key whose root came of a wrong hash would sign for a while, and then never again. */
static void check_root(hbs_call* call) {
  uint8_t again[HBS_MAX_N] = {0};
  hbs_enter_tree(call, 0, 0);
  hbs_tree_root(call, again);
  (void)require(call, memcmp(again, call->key.root, call->key.shape.n) == 0, HBS_INVALID);
}

/* A key exists from the moment that its journal does. So the journal is erased first and started
 * last, and a key that exists has been stored to the end. */
static HBS_NOINLINE void generate(hbs_call* call, const hbs_key_spec* spec, const uint8_t* seed,
                                  size_t seed_size, size_t room) {
  const hbs_storage* storage = &call->storage;
  hbs_shape* shape = &call->key.shape;
  if (!hbs_call_ok(call)) return;
  const hbs_status status = hbs_shape_init(shape, call->signer, spec);
  if (!require(call, status == HBS_READY, status) ||
      !require(call, hbs_seed_fits(shape, seed_size), HBS_BAD_KEY) ||
      !require(call, shape->sizes.signature <= room, HBS_TOO_LARGE) ||
      !require(call, shape->sizes.flash <= storage->flash->size, HBS_TOO_LARGE) ||
      !require(call, !hbs_journal_exists(storage), HBS_KEY_EXISTS)) {
    return;
  }
  call->key.seed_size = seed_size;
  memcpy(call->key.seed, seed, seed_size);

  hbs_journal_format(storage);
  hbs_storage_erase(storage, hbs_key_region(storage->flash));
  for (uint32_t level = 0; level < shape->levels; level++) { /* An earlier key's would be sealed. */
    hbs_lay_out_level(shape, level, &call->level);
    hbs_storage_erase(storage, call->level.link);
  }
  hbs_enter_tree(call, 0, 0);
  hbs_tree_build(call, call->key.root);
  if (!call->signer->single_keygen_pass) check_root(call);
  hbs_key_store(storage, &call->key);
  hbs_journal_start(storage);
}

hbs_status hbs_sign_keygen(const hbs_signer* signer, const hbs_key_spec* spec, const uint8_t* seed,
                           size_t seed_size, uint8_t* workspace, size_t workspace_size) {
  hbs_call call;
  begin_call(&call, signer, workspace);
  generate(&call, spec, seed, seed_size, workspace_size);
  wipe(workspace, workspace_size);
  return end_call(&call);
}

static bool load(hbs_call* call, hbs_journal* journal) {
  if (hbs_call_ok(call)) hbs_journal_read(&call->storage, journal);
  if (hbs_call_ok(call)) hbs_key_load(&call->storage, call->signer, &call->key);
  return hbs_call_ok(call);
}

static uint64_t next_index(const hbs_call* call, const hbs_journal* journal) {
  return hbs_journal_next_index(call->storage.flash, journal);
}

static uint64_t capacity(const hbs_call* call) {
  return UINT64_C(1) << (call->key.shape.height < 63 ? call->key.shape.height : 63);
}

static HBS_NOINLINE void describe(hbs_call* call, hbs_key_state* out) {
  hbs_journal journal;
  if (!load(call, &journal)) return;
  hbs_journal_confirm_start(&call->storage, &journal);
  const uint64_t next = next_index(call, &journal);
  out->scheme = call->key.shape.spec.scheme;
  out->public_key_size = hbs_encode_public_key(call, out->public_key);
  out->signature_size = call->key.shape.sizes.signature;
  out->next_index = next < capacity(call) ? next : capacity(call);
  out->remaining = capacity(call) - out->next_index;
}

hbs_status hbs_sign_state(const hbs_signer* signer, hbs_key_state* out) {
  hbs_call call;
  begin_call(&call, signer, NULL);
  describe(&call, out);
  if (!hbs_call_ok(&call)) memset(out, 0, sizeof *out);
  return end_call(&call);
}

/* A torn entry may read differently each time, but hardly this often in a row. */
#define MAX_READINGS 64

/* Begins the signature at the next index, and leaves `journal` freshly read. Building a tree takes
 * long, so the journal is read again afterwards, and believed over the earlier reading. */
static HBS_NOINLINE bool prepare(hbs_call* call, size_t room, hbs_journal* journal) {
  if (!load(call, journal)) return false;
  if (!require(call, call->key.shape.sizes.signature <= room, HBS_TOO_LARGE)) return false;
  for (uint32_t reading = 1; require(call, reading < MAX_READINGS, HBS_FLASH_FAILED); reading++) {
    const uint64_t index = next_index(call, journal);
    if (!require(call, index < capacity(call), HBS_EXHAUSTED)) return false;
    hbs_begin_signature(call, index);
    hbs_journal_read(&call->storage, journal);
    if (next_index(call, journal) == index) break;
  }
  return hbs_call_ok(call);
}

hbs_status hbs_sign_prepare(const hbs_signer* signer, uint8_t* workspace, size_t workspace_size) {
  hbs_call call;
  hbs_journal journal;
  begin_call(&call, signer, workspace);
  (void)prepare(&call, workspace_size, &journal);
  wipe(workspace, workspace_size);
  return end_call(&call);
}

/* The verifier starts from the public key and the caller's message, and shares no state with us. */
static HBS_NOINLINE void check(hbs_call* call, const uint8_t* message, size_t message_size) {
  const hbs_shape* shape = &call->key.shape;
  uint8_t public_key[HBS_MAX_KEY_SIZE];
  const hbs_key key = {shape->spec.scheme, public_key, hbs_encode_public_key(call, public_key)};
  const hbs_verdict verdict = hbs_verify(&key, message, message_size, call->signature,
                                         shape->sizes.signature, shape->options);
  const bool engine_failed = verdict.status == HBS_HASH_FAILED;
  (void)require(call, verdict.status == HBS_VALID, engine_failed ? HBS_HASH_FAILED : HBS_INVALID);
}

static bool overlap(const uint8_t* a, size_t a_size, const uint8_t* b, size_t b_size) {
  return a_size != 0 &&
         ((uintptr_t)a - (uintptr_t)b < b_size || (uintptr_t)b - (uintptr_t)a < a_size);
}

static HBS_NOINLINE void sign(hbs_call* call, const uint8_t* message, size_t message_size,
                              size_t room) {
  hbs_journal journal;
  if (!require(call, !overlap(message, message_size, call->signature, room), HBS_MISUSED)) return;
  if (!prepare(call, room, &journal)) return;
  hbs_journal_spend(&call->storage, &journal);
  if (!hbs_call_ok(call)) return;
  hbs_finish_signature(call, next_index(call, &journal), message, message_size);
  if (hbs_call_ok(call)) check(call, message, message_size);
}

hbs_status hbs_sign(const hbs_signer* signer, const uint8_t* message, size_t message_size,
                    uint8_t* signature, size_t room, size_t* signature_size) {
  hbs_call call;
  begin_call(&call, signer, signature);
  sign(&call, message, message_size, room);
  *signature_size = hbs_call_ok(&call) ? call.key.shape.sizes.signature : 0;
  if (!hbs_call_ok(&call)) wipe(signature, room); /* It may sign some other digest. */
  return end_call(&call);
}

/* The area is erased from its end, so that the seed is gone before any of the journal, whatever
 * geometry the key was made with. Otherwise a cut could leave the seed with an earlier count. */
hbs_status hbs_sign_destroy(const hbs_signer* signer) {
  hbs_call call;
  begin_call(&call, signer, NULL);
  if (hbs_call_ok(&call)) hbs_storage_erase(&call.storage, (hbs_region){0, signer->flash.size});
  return end_call(&call);
}
