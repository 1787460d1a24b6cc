/* An LM-OTS chain with SHA-256 (RFC 8554, Algorithm 4b).
 *
 * Each step is one block, I || q || i || j || tmp || padding. Its first five words are the same all
 * along the chain, so their rounds are done once. For n = 32 so is their part of the schedule; to
 * save flash, n = 24 goes on through the general rounds instead. */
#include "sha256_rounds.inc"

  .equ AFTER_5, PARTIAL + 16  /* The state after five rounds. */
  .equ LEAF, AFTER_5 + 32     /* q, which is word 4. */
  .equ NUMBERS, LEAF + 4      /* i || j || 0: word 5 but for the first byte of tmp. */
  .equ VALUE, NUMBERS + 4
  .equ ID, VALUE + 4          /* Words 0 to 3. */
  .equ FRAME, ID + 16
  .equ LAST, FRAME + SAVED       /* The fifth argument. */

/* tmp starts at byte 23, so its words straddle those of the block. */
.macro straddle word, high, low
  lsls r0, \high, #8
  orr r0, r0, \low
  str r0, [sp, #SCHEDULE + 4 * \word]
.endm

/* void hbs_m4_lms_chain_N(const uint8_t id[16], uint32_t leaf, uint32_t first, uint8_t value[N],
 *                         uint32_t last)
 * `first` and `last` are i << 16 | j << 8, for the first step and for the one not to take. */
.macro chain n, value:vararg
  enter_with_rounds FRAME
  bl first_rounds
  each_word ldr, sp, LEAF, r1, r2, r3
  each_word ldr, r3, 0, \value
  reverse_state
1:
  str r1, [sp, #SCHEDULE + 16]
  orr r0, r2, r5, lsr #24
  str r0, [sp, #SCHEDULE + 20]
  straddle 6, r5, "r6, lsr #24"
  straddle 7, r6, "r7, lsr #24"
  straddle 8, r7, "r8, lsr #24"
  straddle 9, r8, "r9, lsr #24"
  straddle 10, r9, "r10, lsr #24"
  .if \n == 32
    straddle 11, r10, "r11, lsr #24"
    straddle 12, r11, "r12, lsr #24"
    straddle 13, r12, #0x80
  .else
    straddle 11, r10, #0x80
    movs r0, #0
    mov r1, #8 * (23 + 24)
    each_word str, sp, SCHEDULE+48, r0, r0, r0, r1
    each_word ldr, sp, ID, r0, r1, r2, r3
    each_word str, sp, SCHEDULE, r0, r1, r2, r3
  .endif

  load_state sp, AFTER_5
  bl later_rounds_\n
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
  each_word str, r3, 0, \value
  leave FRAME
.endm

function hbs_m4_lms_chain_32
  chain 32, r5, r6, r7, r8, r9, r10, r11, r12

  .global hbs_m4_lms_chain_24
  .thumb_func
hbs_m4_lms_chain_24:
  chain 24, r5, r6, r7, r8, r9, r10

/* Saves the arguments, and does the work on I and q. */
first_rounds:
  str lr, [sp, #RETURN]
  each_word str, sp, LEAF, r1, r2, r3
  each_word ldr, r0, 0, r4, r5, r6, r7
  .irp reg, r4, r5, r6, r7
    rev \reg, \reg
  .endr
  each_word str, sp, ID, r4, r5, r6, r7
  each_word str, sp, SCHEDULE, r4, r5, r6, r7, r1
  store_partial 0, r4, r5, r0
  store_partial 1, r5, r6, r0
  store_partial 2, r6, r7, r0
  store_partial 3, r7, r1, r0
  load_address r0, hbs_sha256_iv
  ldm r0, {r5-r12}
  block
  rounds 0, 5
  store_state sp, AFTER_5
  return_from_rounds

later_rounds_32:
  str lr, [sp, #RETURN]
  block fixed=0xc000, bits=440, partials=4
  rounds 5, 32
  jump hbs_m4_round_32

later_rounds_24:
  str lr, [sp, #RETURN]
  block
  rounds 5, 16
  jump hbs_m4_round_16
