/* WOTS+ chains and RAND_HASH with SHA-256 and n = 32 (RFC 8391, Algorithms 2 and 7).
 *
 * The blocks have four shapes, and values pass between them as words, never as bytes:
 *   PRF, after its stored prefix    ADRS || padding
 *   first of F and of H             toByte(0 or 1, 32) || KEY
 *   second of F                     masked value || padding
 *   third of H                      padding alone (the second has no fixed part)
 * The PRF calls of one step differ only in the last word of ADRS, and so share eight rounds; those
 * of one chain share six. */
#include "sha256_rounds.inc"

  .equ PREFIX, PARTIAL + 24  /* The address of the PRF's midstate. */
  .equ WORD_5, PREFIX + 4    /* Of ADRS. */
  .equ WORD_6, WORD_5 + 4
  .equ OUT, WORD_6 + 4
  .equ END, OUT + 4          /* Of a chain. */
  .equ AFTER_6, END + 4      /* The PRF's state after six rounds, */
  .equ AFTER_8, AFTER_6 + 32 /* and after eight with keyAndMask = 0. */
  .equ CHAINING, AFTER_8     /* Between the blocks of F or H, when the PRF calls are over. */
  .equ LEFT, AFTER_8 + 32    /* Or the value on a chain. */
  .equ RIGHT, LEFT + 32
  .equ FRAME, RIGHT + 32 + 4
  .equ FIFTH_ARGUMENT, FRAME + SAVED

/* Leaves PRF(SEED, ADRS) in the state's registers. */
.macro prf key_and_mask
  movs r0, #\key_and_mask
  bl prf_rounds
  ldr r4, [sp, #PREFIX]
  combine add, r4
.endm

.macro mask value, key_and_mask
  prf \key_and_mask
  combine eor, sp, \value
  store_state sp, \value
.endm

/* Hashes the first block of F (0) or H (1), into the state's registers and CHAINING. */
.macro hash_key function
  prf 0
  movs r0, #\function
  bl key_rounds
  load_address r4, hbs_sha256_iv
  combine add, r4
  store_state sp, CHAINING
.endm

.macro copy_value to, from
  each_word ldr, sp, \from, r0, r1, r2, r3
  each_word str, sp, \to, r0, r1, r2, r3
  each_word ldr, sp, \from+16, r0, r1, r2, r3
  each_word str, sp, \to+16, r0, r1, r2, r3
.endm

.macro import_value to, pointer
  load_state \pointer
  reverse_state
  store_state sp, \to
.endm

/* void hbs_m4_xmss_chain(const uint32_t prefix[8], const uint8_t address[32], uint32_t end,
 *                        uint8_t value[32])
 * Walks from the position in `address` to `end`, which is greater. */
function hbs_m4_xmss_chain
  enter_with_rounds FRAME
  str r2, [sp, #END]
  str r3, [sp, #OUT]
  import_value LEFT, r3
  bl take_address
1:
  bl take_word_6
  mask LEFT, 1
  hash_key 0
  copy_value SCHEDULE, LEFT
  bl value_rounds
  combine add, sp, CHAINING
  store_state sp, LEFT
  ldr r0, [sp, #WORD_6]
  ldr r1, [sp, #END]
  adds r0, #1
  str r0, [sp, #WORD_6]
  cmp r0, r1
  blo 1b
export_and_return:
  ldr r0, [sp, #OUT]
  reverse_state
  store_state r0
  leave FRAME

/* void hbs_m4_xmss_rand_hash(const uint32_t prefix[8], const uint8_t address[32],
 *                            const uint8_t left[32], const uint8_t right[32], uint8_t out[32]) */
  .global hbs_m4_xmss_rand_hash
  .thumb_func
hbs_m4_xmss_rand_hash:
  enter_with_rounds FRAME
  ldr r4, [sp, #FIFTH_ARGUMENT]
  str r4, [sp, #OUT]
  import_value LEFT, r2
  import_value RIGHT, r3
  bl take_address
  bl take_word_6
  mask LEFT, 1
  mask RIGHT, 2
  hash_key 1
  copy_value SCHEDULE, LEFT
  copy_value SCHEDULE+32, RIGHT
  bl pair_rounds
  combine add, sp, CHAINING
  store_state sp, CHAINING

  .macro add_from_table h, tmp
    ldr \tmp, [r2], #4
    add \h, \tmp
  .endm
  load_address r2, padding_schedule
  add r3, r2, #256
  eor r0, r6, r7
hash_rounds_begin_padding:
  eight_rounds add_from_table
  cmp r2, r3
  blo hash_rounds_begin_padding
hash_rounds_end_padding:
  combine add, sp, CHAINING
  jump export_and_return

/* Does the PRF's work on the first six words of the ADRS at r1, from the midstate at r0. */
take_address:
  str lr, [sp, #RETURN]
  str r0, [sp, #PREFIX]
  load_state r1
  reverse_state
  store_state sp, SCHEDULE
  each_word str, sp, WORD_5, r10, r11
  store_partial 0, r5, r6, r1
  store_partial 1, r6, r7, r1
  store_partial 2, r7, r8, r1
  store_partial 3, r8, r9, r1
  store_partial 4, r9, r10, r1
  ldm r0, {r5-r12}
  block
  rounds 0, 6
  store_state sp, AFTER_6
  return_from_rounds

/* Does the PRF's work on WORD_6, and on a keyAndMask of 0. */
take_word_6:
  str lr, [sp, #RETURN]
  each_word ldr, sp, WORD_5, r0, r1
  load_state sp, AFTER_6
  str r1, [sp, #SCHEDULE + 24]
  store_partial 5, r0, r1, r2
  block fixed=0x80
  rounds 6, 8
  store_state sp, AFTER_8
  return_from_rounds

/* A round's word is only added to the new a and e. So for the word 7 in r0, it is enough to correct
 * the state that a word 7 of 0 led to. */
.macro correct_for_word_7
  str r0, [sp, #SCHEDULE + 28]
  add r5, r0
  add r9, r0
.endm

/* The rest of the PRF's rounds, for the keyAndMask in r0. */
prf_rounds:
  str lr, [sp, #RETURN]
  ldr r1, [sp, #WORD_6]
  load_state sp, AFTER_8
  str r1, [sp, #SCHEDULE + 24]
  correct_for_word_7
  block fixed=0xff00, pad_at=8, bits=768, partials=6
  rounds 8, 22
padded_round_22:
  rounds 22, 32, fresh=0
  jump hbs_m4_round_32

/* The second block of F. It has the PRF's padding, and so the PRF's later rounds. */
value_rounds:
  str lr, [sp, #RETURN]
  block fixed=0xff00, pad_at=8, bits=768
  rounds 0, 22
  jump padded_round_22

/* The first block of function r0, whose KEY is in the state's registers. */
key_rounds:
  str lr, [sp, #RETURN]
  store_state sp, SCHEDULE+32
  load_address r4, after_8_zero_words
  load_state r4
  correct_for_word_7
  block fixed=0x7f
  rounds 8, 32
  jump hbs_m4_round_32

/* The second block of H. */
pair_rounds:
  str lr, [sp, #RETURN]
  block
  rounds 0, 16
  jump hbs_m4_round_16

  .section .rodata.hbs_m4_xmss, "a", %progbits
  .balign 4
/* a to h after eight rounds on zero words, from SHA-256's initial value. */
after_8_zero_words:
  .word 0x5e498fb3, 0x965ecae2, 0x6bb2da87, 0x489fc27e
  .word 0x9426ec60, 0x79c76dda, 0x9d120f96, 0x2cab14aa

/* K[t] + W[t] for the block that pads a message of 128 bytes. */
padding_schedule:
  .word 0xc28a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5
  .word 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5
  .word 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3
  .word 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf574
  .word 0x649b69c1, 0xf23e4787, 0x0fe1edc6, 0x240ca2dc
  .word 0x4fe9346f, 0x4b1e84aa, 0x61b9431e, 0x36f9b39a
  .word 0xfa465156, 0xb85a8e77, 0xb01d681d, 0x5e59c7ea
  .word 0x2faa3291, 0x07e2a6fb, 0x1f515a8e, 0x6f915f0a
  .word 0x5fb4221d, 0x612cc90a, 0x35c3e883, 0xa925d9d4
  .word 0x8b82d1b9, 0x92848088, 0x9a5b7704, 0x034ba272
  .word 0x9f594686, 0x6f480592, 0xe49bee62, 0xc1cf12eb
  .word 0x3ef55e11, 0x1f0f59a3, 0x327a0634, 0xbfa4d9bc
  .word 0x770df572, 0x9b9fbf40, 0xc21be9e9, 0xf5001d69
  .word 0x840ec6da, 0x8a337f83, 0xb737625a, 0xe9b9ecd0
  .word 0xfe5d6d40, 0xa52dab8d, 0xee944592, 0x5f2d004a
  .word 0x3bc8cb2e, 0x36d964a4, 0x5eb10caf, 0x6289d971
