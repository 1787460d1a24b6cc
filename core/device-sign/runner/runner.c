/* Runs the signer for tests and benchmarks, on any machine, with RAM in place of flash. So it
 * forgets its indices at every reset, and gives its seed to whoever asks: never put it in a
 * product.
 *
 * tests/device/signer/runner.py is the other end. A request is its number and then its arguments,
 * in the order in which they are read here. A byte string is its size and then its bytes, four to a
 * word, low byte first. */
#include "bytes.h"
#include "port.h"

#if HBS_WITH_EXTRA_SETS
#include "hbs/variants.h"
#endif

enum { STOP, SET_UP, LOAD_FLASH, DUMP_FLASH, KEYGEN, STATE, PREPARE, SIGN, DUMP_STACK };

#define PAINT UINT32_C(0xa5a5a5a5)
#define MAX_STACK_WORDS 1536

static const runner_port* port;
static hbs_options options;
static hbs_signer signer;
static hbs_key_spec spec;
static hbs_sizes sizes;
static uint8_t* signature;
static uint32_t input[1024]; /* The seed or the message. */
static size_t input_size;

static struct {
  uint32_t last_reading;
  uint64_t cycles;
  uint32_t leaves;
  uint32_t leaf_limit;             /* Or 0. */
  uint64_t cycles_at_limit[2];     /* After half of those leaves, and after all. */
  uint32_t stack[MAX_STACK_WORDS]; /* As the call left it, from the top down. */
  size_t stack_words;
} measured;

/* Flash. */

static bool flash_read(void* flash, uint32_t offset, uint8_t cell[HBS_FLASH_CELL]) {
  memcpy(cell, (const uint8_t*)flash + offset, HBS_FLASH_CELL);
  return true;
}

static bool flash_program(void* flash, uint32_t offset, const uint8_t cell[HBS_FLASH_CELL]) {
  for (size_t i = 0; i < HBS_FLASH_CELL; i++) ((uint8_t*)flash)[offset + i] &= cell[i];
  return true;
}

static bool flash_erase(void* flash, uint32_t offset) {
  memset((uint8_t*)flash + offset, 0xff, signer.flash.sector_size);
  return true;
}

/* Talking. */

static bool receive_bytes(uint8_t* data, size_t room, size_t* size) {
  *size = port->receive();
  if (*size > room) return false;
  uint32_t word = 0;
  for (size_t i = 0; i < *size; i++, word >>= 8) {
    if (i % 4 == 0) word = port->receive();
    data[i] = (uint8_t)word;
  }
  return true;
}

static void send_bytes(const void* data, size_t size) {
  port->send((uint32_t)size);
  uint32_t word = 0;
  for (size_t i = 0; i < size; i++) {
    word |= (uint32_t)((const uint8_t*)data)[i] << 8 * (i % 4);
    if (i % 4 != 3 && i + 1 != size) continue;
    port->send(word);
    word = 0;
  }
}

static void send_wide(uint64_t number) {
  port->send((uint32_t)number);
  port->send((uint32_t)(number >> 32));
}

/* Measuring. */

static void read_clock(void) {
  const uint32_t reading = port->cycles();
  measured.cycles += reading - measured.last_reading;
  measured.last_reading = reading;
}

static bool after_leaf(void* context) {
  (void)context;
  read_clock(); /* Often enough to see each time that it wraps. */
  measured.leaves++;
  if (measured.leaves == measured.leaf_limit / 2) measured.cycles_at_limit[0] = measured.cycles;
  if (measured.leaves == measured.leaf_limit) measured.cycles_at_limit[1] = measured.cycles;
  return measured.leaves != measured.leaf_limit;
}

/* The caller's stack pointer. */
static HBS_NOINLINE volatile uint32_t* stack_top(void) { return __builtin_dwarf_cfa(); }

/* Makes one call of the signer, and sends its status, its cycles and the stack that it took. */
static void measure(uint32_t request) {
  volatile uint32_t* top = stack_top();
  const size_t depth = port->stack_words < MAX_STACK_WORDS ? port->stack_words : MAX_STACK_WORDS;
  const uint8_t* bytes = (const uint8_t*)input;
  size_t signature_size = 0;
  if (port->cool != NULL) port->cool();
  for (size_t i = 1; i <= depth; i++) *(top - i) = PAINT;
  measured.cycles = measured.leaves = 0;
  measured.last_reading = port->cycles();

  const hbs_status status =
      request == KEYGEN
          ? hbs_sign_keygen(&signer, &spec, bytes, input_size, signature, sizes.signature)
      : request == SIGN
          ? hbs_sign(&signer, bytes, input_size, signature, sizes.signature, &signature_size)
          : hbs_sign_prepare(&signer, signature, sizes.signature);

  read_clock();
  measured.stack_words = 0;
  for (size_t i = 1; i <= depth; i++) {
    measured.stack[i - 1] = *(top - i);
    if (measured.stack[i - 1] != PAINT) measured.stack_words = i;
  }
  port->send(status);
  send_wide(measured.cycles);
  send_wide(measured.cycles_at_limit[0]);
  send_wide(measured.cycles_at_limit[1]);
  port->send((uint32_t)(4 * measured.stack_words));
  send_bytes(signature, signature_size);
}

/* Requests. */

/* Takes the geometry and the kind of key, and erases the flash. */
static void set_up(void) {
  hbs_flash* flash = &signer.flash;
  flash->sector_size = port->receive();
  flash->journal_sectors = port->receive();
  spec.scheme = (hbs_scheme)port->receive();
  spec.cache_height = (uint8_t)port->receive();
  for (size_t i = 0; i < HBS_MAX_HSS_LEVELS; i++) {
    spec.sets[i].type = port->receive();
    spec.sets[i].ots_type = port->receive();
  }
  sizes = (hbs_sizes){0, 0, 0};
  hbs_status status = hbs_sign_sizes(&signer, &spec, &sizes);
  if ((uint64_t)sizes.flash + sizes.signature > port->memory_size) status = HBS_TOO_LARGE;
  port->send(status);
  port->send((uint32_t)sizes.seed);
  port->send((uint32_t)sizes.signature);
  port->send(sizes.flash);

  if (status != HBS_READY) sizes = (hbs_sizes){0, 0, 0};
  flash->size = sizes.flash;
  signature = port->memory + sizes.flash;
  memset(port->memory, 0xff, sizes.flash);
}

static void send_state(void) {
  hbs_key_state state;
  port->send(hbs_sign_state(&signer, &state));
  send_wide(state.next_index);
  send_bytes(state.public_key, state.public_key_size);
}

static bool answer(uint32_t request) {
  size_t size;
  measured.leaf_limit = request == KEYGEN ? port->receive() : 0;
  if (request == KEYGEN || request == SIGN) {
    if (!receive_bytes((uint8_t*)input, sizeof input, &input_size)) return false;
  }
  if (request == SET_UP) set_up();
  if (request == LOAD_FLASH) return receive_bytes(port->memory, sizes.flash, &size);
  if (request == DUMP_FLASH) send_bytes(port->memory, sizes.flash);
  if (request == STATE) send_state();
  if (request == KEYGEN || request == PREPARE || request == SIGN) measure(request);
  if (request == DUMP_STACK) send_bytes(measured.stack, 4 * measured.stack_words);
  return request <= DUMP_STACK;
}

bool runner_serve(const runner_port* machine) {
  port = machine;
  options.backend = port->backend;
#if HBS_WITH_EXTRA_SETS
  options.extra_sets = hbs_variant_sets;
  options.extra_set_count = hbs_variant_set_count;
#endif
  /* One pass is what the papers measure. tests/unit/device-sign covers the second. */
  signer = (hbs_signer){.flash = {.context = port->memory,
                                  .read = flash_read,
                                  .program = flash_program,
                                  .erase = flash_erase,
                                  .program_size = 1},
                        .options = &options,
                        .backend = port->sign_backend,
                        .keep_going = after_leaf,
                        .single_keygen_pass = true};
  for (uint32_t request = port->receive(); request != STOP; request = port->receive()) {
    if (!answer(request)) return false;
  }
  return true;
}
