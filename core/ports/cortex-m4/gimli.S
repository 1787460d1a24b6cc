/* Gimli (Bernstein et al., CHES 2017), for the research variants.
 *
 * The state stays in registers: row x in r1 to r4, y in r5 to r8, and z in r9 to r12. The swaps
 * move no value. They rename row x's registers, which have their own names again after 8 rounds. */
#include "thumb.inc"

  .equ WORDS, 0     /* The caller's pointer. */
  .equ CONSTANT, 4  /* The next round constant, whose low byte is the round's number. */
  .equ FRAME, 12

/* With x rotated left by 24 and y by 9:
 *   x, y, z = z ^ y ^ (x & y) << 3,  y ^ x ^ (x | z) << 1,  x ^ z << 1 ^ (y & z) << 2 */
.macro sp_box x, y, z
  ror \x, \x, #8
  and r0, \z, \y, ror #23
  eor r0, \x, r0, lsl #2
  orr lr, \x, \z
  eor lr, \x, lr, lsl #1
  and \x, \x, \y, ror #23
  eor \x, \z, \x, lsl #3
  eor \x, \x, \y, ror #23
  eor \y, lr, \y, ror #23
  eor \z, r0, \z, lsl #1
.endm

.macro sp_boxes x0, x1, x2, x3
  sp_box \x0, r5, r9
  sp_box \x1, r6, r10
  sp_box \x2, r7, r11
  sp_box \x3, r8, r12
.endm

/* The small swap follows the first round, and the big swap the third. */
.macro four_rounds a, b, c, d
  sp_boxes \a, \b, \c, \d
  ldr r0, [sp, #CONSTANT]
  eors \b, r0
  subs r0, #4
  str r0, [sp, #CONSTANT]
  sp_boxes \b, \a, \d, \c
  sp_boxes \b, \a, \d, \c
  sp_boxes \d, \c, \b, \a
.endm

/* void hbs_gimli_permute(uint32_t words[12]) */
function hbs_gimli_permute
  enter FRAME
  load_address r1, 0x9e377900+24
  stm sp, {r0, r1}
  ldm r0, {r1-r12}
eight_rounds:
  four_rounds r1, r2, r3, r4
  four_rounds r4, r3, r2, r1
  ldrb r0, [sp, #CONSTANT]
  cmp r0, #0
  bne eight_rounds
  ldr r0, [sp, #WORDS]
  stm r0, {r1-r12}
  leave FRAME
