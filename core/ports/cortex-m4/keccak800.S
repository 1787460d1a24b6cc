/* Keccak-p[800], for the research variants. keccak_rounds.inc explains the method.
 *
 * The state goes back and forth between the caller's memory and the stack. */
  .equ HALVES, 1
#include "keccak_rounds.inc"

theta_0_0 .req r7
theta_1_0 .req r8
theta_2_0 .req r9
theta_3_0 .req r10
theta_4_0 .req r11
constants .req r12
round_constant .req lr

/* Theta's effect on column x + 1 takes the place of the parity of column x. */
parity_0 .req theta_1_0
parity_1 .req theta_2_0
parity_2 .req theta_3_0
parity_3 .req theta_4_0
parity_4 .req theta_0_0

  .equ FULL_ROUNDS, 22
  .equ FRAME, 100

.macro fetch_theta column, half
  /* All of it stays in registers. */
.endm

.macro iota out, half
  eor \out, round_constant
.endm

/* Computes theta's effect on each column x: parity[x - 1] XOR (parity[x + 1] rotated by 1). */
.macro theta from
  ldr round_constant, [constants], #4
  finish_parities \from
  .irp x, 0, 1, 2, 3, 4
    settle parity_\x
  .endr
  mov spare, parity_0
  eor parity_0, parity_0, parity_2, ror #31
  eor parity_2, parity_2, parity_4, ror #31
  eor parity_4, parity_4, parity_1, ror #31
  eor parity_1, parity_1, parity_3, ror #31
  eor parity_3, parity_3, spare, ror #31
.endm

.macro rows from, to
  .irp y, 1, 2, 3, 4
    row \from, \to, \y, 0
  .endr
  last_row \from, \to
.endm

/* void hbs_keccak_p800(uint32_t lanes[25], unsigned rounds) */
function hbs_keccak_p800
  enter FRAME
  cmp r1, #0
  beq done
  load_address constants, end_of_constants
  sub constants, constants, r1, lsl #2

  lazy reads=0, writes=1
  start_parities state
  theta state
  rows state, sp
  lazy reads=1, writes=1
next_pair:
  theta sp
  load_address spare, end_of_constants
  cmp constants, spare
  beq last_round
  rows sp, state
  theta state
  rows state, sp
  jump next_pair

last_round:
  lazy reads=1, writes=0
  rows sp, state
done:
  leave FRAME

.macro emit_low_half
  .word constant & 0xffffffff
.endm
  .section .rodata.hbs_keccak_p800, "a", %progbits
  .balign 4
  round_constants FULL_ROUNDS, emit_low_half
end_of_constants:
