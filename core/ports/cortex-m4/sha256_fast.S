/* SHA-256 on any block, and the later rounds that the LMS and XMSS routines share. */
#include "sha256_rounds.inc"

  .equ STATE, 68
  .equ BLOCK, 72
  .equ COUNT, 76
  .equ FRAME, 84

/* void hbs_sha256_blocks(uint32_t h[8], const uint8_t *blocks, size_t count) */
function hbs_sha256_blocks
  enter_with_rounds FRAME
  str r0, [sp, #STATE]
  mov r4, r1
  ldm r0, {r5-r12}
1:
  str r4, [sp, #BLOCK]
  str r2, [sp, #COUNT]
  bl rounds_on_bytes
  ldr r4, [sp, #STATE]
  combine add, r4
  store_state r4
  ldr r4, [sp, #BLOCK]
  ldr r2, [sp, #COUNT]
  adds r4, #64
  subs r2, #1
  bne 1b
  leave FRAME

rounds_on_bytes:
  str lr, [sp, #RETURN]
  block bytes=1
  rounds 0, 16

/* Not functions: they continue the rounds of a block with no fixed word, in the caller's frame. */
  .global hbs_m4_round_16, hbs_m4_round_32
  .thumb_func
hbs_m4_round_16:
  rounds 16, 32, fresh=0
  .thumb_func
hbs_m4_round_32:
  rounds 32, 64, fresh=0
  return_from_rounds
