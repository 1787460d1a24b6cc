/* An LM-OTS chain with SHA-256 and n = 32 (RFC 8554, Algorithm 4b).
 *
 * Each step is one block, I || q || i || j || tmp || padding. Its first five words are the same all
 * along the chain, so their rounds and their part of the schedule are done once. */
#include "sha256_rounds.inc"

  .equ AFTER_5, PARTIAL + 16  /* The state after five rounds. */
  .equ LEAF, AFTER_5 + 32     /* q, which is word 4. */
  .equ NUMBERS, LEAF + 4      /* i || j || 0: word 5 but for the first byte of tmp. */
  .equ VALUE, NUMBERS + 4
  .equ FRAME, VALUE + 4 + 4
  .equ LAST, FRAME + 36       /* The fifth argument. */

/* void hbs_m4_lms_chain(const uint8_t id[16], uint32_t leaf, uint32_t first, uint8_t value[32],
 *                       uint32_t last)
 * `first` and `last` are i << 16 | j << 8, for the first step and for the one not to take. */
function hbs_m4_lms_chain
  push {r4-r11, lr}
  sub sp, #FRAME
  each_word str, sp, LEAF, r1, r2, r3
  each_word ldr, r0, 0, r4, r5, r6, r7
  .irp reg, r4, r5, r6, r7
    rev \reg, \reg
  .endr
  each_word str, sp, SCHEDULE, r4, r5, r6, r7, r1
  store_partial 0, r4, r5, r0
  store_partial 1, r5, r6, r0
  store_partial 2, r6, r7, r0
  store_partial 3, r7, r1, r0
  load_address r0, hbs_sha256_iv
  ldm r0, {r5-r12}
  block fixed=0xc000, bits=440, partials=4
  rounds 0, 5
  store_state sp, AFTER_5

  each_word ldr, sp, LEAF, r1, r2, r3
  load_state r3
  reverse_state
1:
  /* tmp starts at byte 23, so its words straddle those of the block. */
  str r1, [sp, #SCHEDULE + 16]
  orr r0, r2, r5, lsr #24
  str r0, [sp, #SCHEDULE + 20]
  .macro straddle word, high, low
    lsls r0, \high, #8
    orr r0, r0, \low, lsr #24
    str r0, [sp, #SCHEDULE + 4 * \word]
  .endm
  straddle 6, r5, r6
  straddle 7, r6, r7
  straddle 8, r7, r8
  straddle 9, r8, r9
  straddle 10, r9, r10
  straddle 11, r10, r11
  straddle 12, r11, r12
  lsl r0, r12, #8
  adds r0, #0x80
  str r0, [sp, #SCHEDULE + 52]

  load_state sp, AFTER_5
  bl later_rounds
  load_address r4, hbs_sha256_iv
  combine add, r4
  ldr r1, [sp, #LEAF]
  ldr r2, [sp, #NUMBERS]
  ldr r3, [sp, #LAST]
  add r2, #0x100
  str r2, [sp, #NUMBERS]
  cmp r2, r3
  blo 1b

  ldr r3, [sp, #VALUE]
  reverse_state
  store_state r3
  add sp, #FRAME
  pop {r4-r11, pc}

later_rounds:
  str lr, [sp, #RETURN]
  rounds 5, 32
  b hbs_m4_round_32
