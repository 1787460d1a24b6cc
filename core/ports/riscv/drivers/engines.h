/* The registers and commands of rtl/hbs_accelerator.v, and the parts of its driver.
 *
 * Errors stick in the hardware, so a sequence of commands needs only to stop when run() is false,
 * and to end with hbs_accelerator_conclude(). */
#ifndef HBS_ACCELERATOR_ENGINES_H
#define HBS_ACCELERATOR_ENGINES_H

#include "common/blocks.h"
#include "hbs/accelerator.h"

/* Offsets in words. RESULT to ADDRESS are banks of 8, and RIGHT follows LEFT. */
enum {
  COMMAND = 0,
  STATUS = 1,
  CLEAR = 2,
  IDENTITY = 3,
  RESULT = 8,
  KEY = 32,
  LEFT = 40,
  RIGHT = 48,
  ADDRESS = 56,
  AS_BYTES = 64 /* Add to a bank to see it as a string of bytes in memory. */
};

enum { STATUS_BUSY = 1, STATUS_FINISHED = 2 };
#define IDENTITY_MARK UINT32_C(0x48425300) /* "HBS", before the number of engines. */

/* As in rtl/hbs_commands.vh. */
enum {
  OP_COMPRESS = 1,
  OP_FIRST,
  OP_NEXT,
  OP_PREFIX,
  OP_PRF,
  OP_HASH768,
  OP_HASH1024,
  OP_XMSS_CHAIN,
  OP_LMS_CHAIN,
  OP_LMS_CHAIN_192,
  OP_LEAF
};
#define WITH_DOMAIN(domain) ((uint32_t)(domain) << 4)
#define WITH_STEPS(from, to) ((from) << 8 | (to) << 16)

/* A poll takes at least two of the accelerator's cycles, however fast the processor is. The longest
 * chain takes under 2^15 of them, and a leaf under 2^19. */
#define POLLS (UINT32_C(1) << 14)
#define LEAF_POLLS (UINT32_C(1) << 18)

typedef volatile uint32_t* hbs_registers;

/* Runs a command. False if it fails, or is still running after `polls` looks. */
static inline bool run_within(hbs_registers registers, uint32_t command, uint32_t polls) {
  uint32_t status;
  registers[COMMAND] = command;
  do {
    status = registers[STATUS];
  } while (status == STATUS_BUSY && --polls > 0);
  return status == STATUS_FINISHED;
}

static inline bool run(hbs_registers registers, uint32_t command) {
  return run_within(registers, command, POLLS);
}

/* Copies a bank's worth of words, to or from registers. */
static inline void copy_value(volatile uint32_t* to, const volatile uint32_t* from) {
  uint32_t words[VALUE_WORDS]; /* All loads first: a store would wait for its own. */
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) words[i] = from[i];
  UNROLLED for (int i = 0; i < VALUE_WORDS; i++) to[i] = words[i];
}

/* Copy `count` words' worth of bytes, at any alignment, keeping their order in memory. */
void hbs_accelerator_put(volatile uint32_t* to, const uint8_t* from, size_t count);
void hbs_accelerator_get(uint8_t* to, const volatile uint32_t* from, size_t count);

/* Aborts any command, and zeroes the operands, the result, the prefix and the error bit. */
void hbs_accelerator_clear(hbs_accelerator* accelerator);

/* HBS_READY if the commands `ran` and no transfer was refused. Otherwise clears, and fails. */
hbs_status hbs_accelerator_conclude(hbs_accelerator* accelerator, bool ran);

/* Stores the PRF prefix of `seed`, unless it is there already. Overwrites operands. */
bool hbs_accelerator_use_seed(hbs_accelerator* accelerator, const uint8_t* seed);

/* XMSS's F (DOMAIN_F; one value) or H (DOMAIN_H; two) on `values`, with the key and bitmasks that
 * the stored prefix gives at `address`. The values are bytes in memory order, and the hash takes
 * the place of the first. */
bool hbs_accelerator_masked_hash(hbs_accelerator* accelerator, uint32_t domain,
                                 const uint32_t address[VALUE_WORDS], uint32_t* values);

/* The back end's entries for the hash itself. */
hbs_status hbs_accelerator_begin(void* context, hbs_engine* engine, hbs_stream* stream);
hbs_status hbs_accelerator_absorb(void* context, hbs_engine* engine, hbs_stream* stream,
                                  const uint8_t* data, size_t size);
hbs_status hbs_accelerator_finish(void* context, hbs_engine* engine, hbs_stream* stream,
                                  uint8_t* digest);

#endif
