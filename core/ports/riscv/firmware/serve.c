/* Answers the host's requests with the verifier, on whatever engines the system has.
 * tests/device/riscv/system.py is the other end.
 *
 * A request is its number and then its arguments, in the order in which they are read here. A byte
 * string is its size, its offset from a word boundary, and then its bytes, four to a word. */
#include "firmware/host.h"
#include "hbs/accelerator.h"
#include "hbs/rv32.h"
#include "hbs/verify.h"

enum { READ, WRITE, VERIFY, HASH, CHAIN, PARENT, LEAF };

#define HOST(offset) (*(volatile uint32_t*)(HOST_BASE + (offset)))
#define BUFFER_WORDS (192 * 1024 / 4)

void serve(void);
void empty_caches(void);

static uint32_t buffer[BUFFER_WORDS];
static size_t buffer_used;
static hbs_accelerator accelerator;
static hbs_options options;

typedef struct bytes {
  uint8_t* data;
  size_t size;
} bytes;

static void require(bool condition) {
  while (!condition) HOST(HOST_EXIT) = EXIT_BAD_REQUEST;
}

static uint32_t receive(void) { return HOST(HOST_STREAM); }

static bytes receive_bytes(void) {
  const size_t size = receive();
  const size_t offset = receive() % 4;
  require(size < sizeof buffer && buffer_used + (offset + size + 3) / 4 <= BUFFER_WORDS);
  const bytes string = {(uint8_t*)(buffer + buffer_used) + offset, size};
  for (size_t i = 0; i < offset + size; i += 4) buffer[buffer_used++] = receive();
  return string;
}

static void receive_tree(hbs_engine* engine) {
  const hbs_scheme scheme = (hbs_scheme)receive();
  const uint32_t type = receive();
  hbs_engine_init(engine, options.backend);
  require(hbs_params_find(scheme, type, receive(), NULL, &engine->tree.params));
  engine->tree.seed = receive_bytes().data;
  engine->tree.layer = receive();
  engine->tree.address = (uint64_t)receive() << 32;
  engine->tree.address |= receive();
  hbs_engine_select(engine);
}

/* Every measurement starts cold, with empty caches and no stored prefix, as after a reset. */
static uint32_t start_clock(void) {
  accelerator.has_prefix = false;
  empty_caches();
  return HOST(HOST_CYCLES);
}

static void reply(uint32_t started, hbs_status status, const uint8_t* output, size_t size) {
  const uint32_t cycles = HOST(HOST_CYCLES) - started;
  HOST(HOST_STREAM) = status;
  HOST(HOST_STREAM) = cycles;
  HOST(HOST_STREAM) = size;
  for (size_t i = 0; i < size; i++) HOST(HOST_STREAM) = output[i];
}

static void verify(void) {
  const hbs_scheme scheme = (hbs_scheme)receive();
  const bytes public_key = receive_bytes();
  const bytes message = receive_bytes();
  const bytes signature = receive_bytes();
  const hbs_key key = {scheme, public_key.data, public_key.size};
  const uint32_t started = start_clock();
  const hbs_verdict verdict =
      hbs_verify(&key, message.data, message.size, signature.data, signature.size, &options);
  reply(started, verdict.status, NULL, 0);
}

static void hash(hbs_engine* engine) {
  const bytes first = receive_bytes();
  const bytes second = receive_bytes();
  uint8_t digest[HBS_MAX_N];
  const uint32_t started = start_clock();
  hbs_stream_begin(engine, &engine->stream, HBS_STREAM_MESSAGE);
  hbs_stream_absorb(engine, &engine->stream, first.data, first.size);
  hbs_stream_absorb(engine, &engine->stream, second.data, second.size);
  hbs_stream_finish(engine, &engine->stream, digest);
  reply(started, engine->status, digest, engine->tree.params.n);
}

static void chain(hbs_engine* engine) {
  const uint32_t leaf = receive();
  const uint32_t number = receive();
  const uint32_t from = receive();
  const uint32_t to = receive();
  const bytes value = receive_bytes();
  const uint32_t started = start_clock();
  hbs_chain_walk(engine, leaf, number, from, to, value.data);
  reply(started, engine->status, value.data, value.size);
}

static void parent(hbs_engine* engine) {
  const uint32_t height = receive();
  const uint32_t index = receive();
  const bytes left = receive_bytes();
  const bytes right = receive_bytes();
  const uint32_t started = start_clock();
  engine->tree.params.construction->parent(engine, height, index, left.data, right.data, left.data);
  reply(started, engine->status, left.data, left.size);
}

static void leaf(const hbs_engine* engine) {
  const uint32_t index = receive();
  const bytes secret_seed = receive_bytes();
  uint8_t node[32] = {0};
  const uint32_t started = start_clock();
  reply(started, hbs_accelerator_leaf(&accelerator, &engine->tree, index, secret_seed.data, node),
        node, sizeof node);
}

static void answer(uint32_t request) {
  if (request == VERIFY) {
    verify();
  } else if (request == READ) {
    HOST(HOST_STREAM) = *(volatile uint32_t*)receive();
  } else if (request == WRITE) {
    volatile uint32_t* address = (volatile uint32_t*)receive();
    *address = receive();
  } else {
    hbs_engine engine;
    require(request <= LEAF);
    receive_tree(&engine);
    if (request == HASH) hash(&engine);
    if (request == CHAIN) chain(&engine);
    if (request == PARENT) parent(&engine);
    if (request == LEAF) leaf(&engine);
  }
}

/* The first word from the host says whether to use the accelerator, be it there or not. */
void serve(void) {
  const hbs_status opened =
      hbs_accelerator_open(&accelerator, (volatile uint32_t*)ACCELERATOR_BASE);
  options.backend = receive() ? &accelerator.backend : &hbs_rv32_backend;
  HOST(HOST_STREAM) = opened;
  for (;;) {
    buffer_used = 0;
    answer(receive());
  }
}
