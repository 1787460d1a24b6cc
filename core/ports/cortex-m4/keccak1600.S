/* Keccak-f[1600] on interleaved lanes. keccak_rounds.inc explains the method.
 *
 * The state goes back and forth between the caller's memory and the stack. Theta's effect is ten
 * words, and seven registers are left for them: columns 0 and 1 have two each, while the two halves
 * of each other column take turns in one. */
  .equ HALVES, 2
#include "keccak_rounds.inc"

theta_0_0 .req r7
theta_0_1 .req r8
theta_1_0 .req r9
theta_1_1 .req r10
theta_2_0 .req r11
theta_2_1 .req r11
theta_3_0 .req r12
theta_3_1 .req r12
theta_4_0 .req lr
theta_4_1 .req lr

/* Each parity of half 0 is in the register of the last word of theta that it goes into. */
parity_0 .req theta_1_0
parity_1 .req theta_0_1
parity_2 .req theta_1_1
parity_3 .req theta_2_1
parity_4 .req theta_0_0

  .equ THETA, 200 - 16           /* Columns 2 to 4 follow the second state. */
  .equ CONSTANTS, THETA + 40     /* The address of those for this pair of rounds. */
  .equ LAST_CONSTANTS, CONSTANTS + 4
  .equ ROW_0_ONLY, LAST_CONSTANTS + 4
  .equ FRAME, ROW_0_ONLY + 4

.macro take_turns x, column, half
  .if \column == \x && \half != half_in_theta_\x
    ldr theta_\x\()_0, [sp, #THETA + 8 * \x + 4 * \half]
    .set half_in_theta_\x, \half
  .endif
.endm

.macro fetch_theta column, half
  take_turns 2, \column, \half
  take_turns 3, \column, \half
  take_turns 4, \column, \half
.endm

.macro iota out, half
  ldr lane_3, [sp, #CONSTANTS]
  ldr lane_3, [lane_3, #8 * SECOND_OF_PAIR + 4 * \half]
  eor \out, lane_3
.endm

/* Adds half 1 of three lanes to the parities of their columns, through the only free registers. */
.macro add_three from, x0, y0, x1, y1, x2, y2
  load_word spare, \from, \x0, \y0, 1
  load_word theta_3_0, \from, \x1, \y1, 1
  .ifnb \x2
    load_word theta_4_0, \from, \x2, \y2, 1
    add_word lane_\x2, theta_4_0
  .endif
  add_word lane_\x0, spare
  add_word lane_\x1, theta_3_0
.endm

/* A word of theta's effect on column x, which is parity[x - 1] XOR (parity[x + 1] rotated by 1). */
.macro effect out, x, half, before, after
  .if \half == 0
    with_rotated eor, \out, parity_\before, lane_\after, lane_\after\()_owes+1
  .else
    with_rotated eor, \out, parity_\after, lane_\before, lane_\before\()_owes
  .endif
.endm

.macro keep reg, x, half
  str \reg, [sp, #THETA + 8 * \x + 4 * \half]
.endm

/* Computes theta's effect. The parities of half 1 pass through the lanes' registers. */
.macro theta from
  finish_parities \from
  .irp x, 0, 1, 2, 3, 4
    load_word lane_\x, \from, \x, 0, 1
  .endr
  .irp x, 0, 1, 2, 3, 4
    add_three \from, \x, 1, \x, 2, \x, 3
  .endr
  add_three \from, 0, 4, 1, 4, 2, 4
  add_three \from, 3, 4, 4, 4
  .irp x, 0, 1, 2, 3, 4
    settle parity_\x
  .endr

  effect spare, 2, 0, 1, 3
  keep spare, 2, 0
  effect spare, 3, 1, 2, 4
  keep spare, 3, 1
  effect spare, 4, 1, 3, 0
  keep spare, 4, 1
  effect theta_4_0, 4, 0, 3, 0
  keep theta_4_0, 4, 0
  effect theta_3_0, 3, 0, 2, 4
  effect theta_2_1, 2, 1, 1, 3
  keep theta_2_1, 2, 1
  effect theta_1_1, 1, 1, 0, 2
  effect theta_1_0, 1, 0, 0, 2
  effect theta_0_1, 0, 1, 4, 1
  effect theta_0_0, 0, 0, 4, 1
.endm

/* Describes the registers as `theta` leaves them. */
.macro begin_rows second_of_pair
  .set SECOND_OF_PAIR, \second_of_pair
  .set half_in_theta_2, 1
  .set half_in_theta_3, 0
  .set half_in_theta_4, 0
.endm

/* The rest of a round. In this order only five words of theta have to be fetched. */
.macro rows from, to, second_of_pair
  begin_rows \second_of_pair
  row \from, \to, 1, 0
  row \from, \to, 4, 1
  row \from, \to, 3, 0
  row \from, \to, 2, 1
  row \from, \to, 0, 1
  row \from, \to, 4, 0
  row \from, \to, 1, 1
  row \from, \to, 2, 0
  row \from, \to, 3, 1
  last_row \from, \to
.endm

/* void hbs_m4_keccak_rounds(uint64_t lanes[25], bool row_0_only)
 * With `row_0_only`, only the first five lanes of the result are computed. */
function hbs_m4_keccak_rounds
  enter FRAME
  load_address r2, interleaved_constants
  add r3, r2, #22 * 8
  str r2, [sp, #CONSTANTS]
  str r3, [sp, #LAST_CONSTANTS]
  str r1, [sp, #ROW_0_ONLY]

  lazy reads=0, writes=1
  start_parities state
  theta state
  rows state, sp, 0
  lazy reads=1, writes=1
next_pair:
  theta sp
  each_word ldr, sp, CONSTANTS, r1, r2, r3
  cmp r1, r2
  beq last_round
  rows sp, state, 1
  theta state
  ldr r1, [sp, #CONSTANTS]
  adds r1, #16
  str r1, [sp, #CONSTANTS]
  rows state, sp, 0
  jump next_pair

last_round:
  lazy reads=1, writes=0
  cmp r3, #0
  beq every_row
  begin_rows 1
  row sp, state, 0, 1
  last_row sp, state
  leave FRAME
every_row:
  rows sp, state, 1
  leave FRAME

.macro emit_interleaved
  .word even, odd
.endm
  .section .rodata.hbs_m4_keccak_rounds, "a", %progbits
  .balign 4
interleaved_constants:
  round_constants 24, emit_interleaved

.macro emit_plain
  .quad constant
.endm
  .section .rodata.hbs_keccak_round_constants, "a", %progbits
  .balign 8
  .global hbs_keccak_round_constants
hbs_keccak_round_constants:
  round_constants 24, emit_plain
