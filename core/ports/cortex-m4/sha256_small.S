/* SHA-256's compression function (FIPS 180-4, Section 6.2.2) in little flash and stack: one round
 * in a loop, with a to h in r5 to r12 and the last 16 words of the schedule on the stack. */
#include "thumb.inc"

  .equ STATE, 64
  .equ COUNT, 68

/* Loads W[t - back], given 4t in r4. */
.macro load_word out, back
  sub \out, r4, #4 * \back
  and \out, #60
  ldr \out, [sp, \out]
.endm

/* r1 += sigma(r2) */
.macro add_sigma first, second, shift
  lsrs r3, r2, #\shift
  eor r3, r3, r2, ror #\first
  eor r3, r3, r2, ror #\second
  add r1, r3
.endm

/* void hbs_sha256_blocks(uint32_t h[8], const uint8_t *blocks, size_t count) */
  .section .text.hbs_sha256_blocks, "ax", %progbits
  .global hbs_sha256_blocks
  .thumb_func
hbs_sha256_blocks:
  push {r0, r2, r4-r11, lr}
  sub sp, #64
next_block:
  ldm r0, {r5-r12}
  mov lr, r1
  movs r4, #0

hash_rounds_begin_small:
  and r0, r4, #60
  cmp r4, #64
  bhs 1f
  ldr r1, [lr], #4
  rev r1, r1
  b 2f
1:
  load_word r1, 7
  ldr r2, [sp, r0]
  add r1, r2
  load_word r2, 15
  add_sigma 7, 18, 3
  load_word r2, 2
  add_sigma 17, 19, 10
2:
  str r1, [sp, r0]

  ldr r0, =hbs_sha256_k
  ldr r0, [r0, r4]
  add r1, r0
  add r1, r12
  eor r0, r9, r9, ror #5
  eor r0, r0, r9, ror #19
  add r1, r1, r0, ror #6
  eor r0, r10, r11
  and r0, r9
  eor r0, r11
  add r1, r0  /* T1 */
  mov r12, r11
  mov r11, r10
  mov r10, r9
  add r9, r8, r1

  mov r8, r7
  eor r0, r5, r5, ror #11
  eor r0, r0, r5, ror #20
  add r1, r1, r0, ror #2
  eor r0, r5, r6
  eors r7, r6
  ands r0, r7
  eors r0, r6  /* Maj */
  mov r7, r6
  mov r6, r5
  adds r5, r1, r0
  adds r4, #4
  cmp r4, #256
  blo hash_rounds_begin_small
hash_rounds_end_small:

  stm sp, {r5-r12}
  ldr r0, [sp, #STATE]
  movs r4, #28
3:
  ldr r2, [r0, r4]
  ldr r3, [sp, r4]
  add r2, r3
  str r2, [r0, r4]
  subs r4, #4
  bpl 3b
  mov r1, lr
  ldr r2, [sp, #COUNT]
  subs r2, #1
  str r2, [sp, #COUNT]
  bne next_block
  add sp, #64 + 8
  pop {r4, r5, r6, r7, r8, r9, r10, r11, pc}
