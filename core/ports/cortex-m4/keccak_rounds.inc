/* Assembler macros for a round of Keccak-p (FIPS 202, Section 3.2) on 32-bit words.
 *
 * Interleaving. A lane is HALVES words. With two, half 0 holds the lane's even bits and half 1 its
 * odd bits, so that rotating the lane only rotates, and perhaps exchanges, its words.
 *
 * Lazy rotation. Rho costs no instruction. Each word is stored still owing rho's rotation, and
 * whichever instruction next takes it as a second operand rotates it for free. Theta settles the
 * debt before rho adds another, so what a word owes depends on its place and not on the round.
 *
 * A round reads the state at one register and writes it at another. The file that includes this one
 * defines HALVES, the registers theta_X_HALF, and the macros `fetch_theta` and `iota`. */
#include "thumb.inc"

state .req r0
lane_0 .req r1
lane_1 .req r2
lane_2 .req r3
lane_3 .req r4
lane_4 .req r5
spare .req r6

/* Says whether the rounds that follow read, and write, words that owe a rotation. */
.macro lazy reads, writes
  .set READS_LAZY, \reads
  .set WRITES_LAZY, \writes
.endm

/* out = first OP (second rotated left by `bits`) */
.macro with_rotated op, out, first, second, bits
  .if (\bits) & 31
    \op \out, \first, \second, ror #-(\bits) & 31
  .else
    \op \out, \first, \second
  .endif
.endm

/* Does the rotation that `reg` owes. */
.macro settle reg
  .if \reg\()_owes & 31
    ror \reg, \reg, #-\reg\()_owes & 31
  .endif
  .set \reg\()_owes, 0
.endm

/* For a word of lane (x, y) after rho and pi, sets from_x, from_y and from_half to where it was
 * before them, and `turn` to the rotation between the two. The offsets are those of Table 2. */
.macro trace_back x, y, half
  .set from_x, ((\x) + 3 * (\y)) % 5
  .set from_y, \x
  .set lane, 0
  .irp offset,  0,   1, 190,  28,  91, \
               36, 300,   6,  55, 276, \
                3,  10, 171, 153, 231, \
              105,  45,  15,  21, 136, \
              210,  66, 253, 120,  78
    .if lane == from_x + 5 * from_y
      .set from_half, ((\half) + \offset) % HALVES
      .set turn, (\offset + HALVES - 1 - (\half)) / HALVES
    .endif
    .set lane, lane + 1
  .endr
.endm

/* Loads a word of lane (x, y), and sets REG_owes. */
.macro load_word reg, base, x, y, half
  ldr \reg, [\base, #4 * (HALVES * ((\x) + 5 * (\y)) + (\half))]
  trace_back \x, \y, \half
  .set \reg\()_owes, READS_LAZY * turn
.endm

.macro add_word sum, word
  with_rotated eor, \sum, \sum, \word, \word\()_owes-\sum\()_owes
.endm

/* Starts the parities of half 0 with row 0. Later rounds find that row in these registers. */
.macro start_parities from
  .irp x, 0, 1, 2, 3, 4
    load_word parity_\x, \from, \x, 0, 0
  .endr
.endm

/* Adds the other rows to them. Loads go together, since each after the first takes one cycle. */
.macro finish_parities from
  .irp y, 1, 2, 3, 4
    .irp x, 0, 1, 2, 3, 4
      load_word lane_\x, \from, \x, \y, 0
    .endr
    .irp x, 0, 1, 2, 3, 4
      add_word parity_\x, lane_\x
    .endr
  .endr
.endm

/* Loads the word that rho and pi bring to lane (x, y). */
.macro load_moved from, x, y, half
  trace_back \x, \y, \half
  .set column_\x, from_x
  .set half_\x, from_half
  .set source_row, from_y
  fetch_theta column_\x, half_\x
  load_word lane_\x, \from, column_\x, source_row, half_\x
.endm

.macro add_theta word, column, half
  with_rotated eor, \word, theta_\column\()_\half, \word, \word\()_owes
.endm

/* Applies theta to that word, which settles what it owed, and then rho. */
.macro theta_and_rho x, y, half
  .irp column, 0, 1, 2, 3, 4
    .irp part, 0, 1
      .if \column == column_\x && \part == half_\x
        add_theta lane_\x, \column, \part
      .endif
    .endr
  .endr
  trace_back \x, \y, \half
  .set lane_\x\()_owes, turn
  .if !WRITES_LAZY
    settle lane_\x
  .endif
.endm

/* out = a XOR (NOT b AND c), which owes what `a` does. */
.macro chi out, a, b, c
  with_rotated bic, \out, \c, \b, \b\()_owes-\c\()_owes
  with_rotated eor, \out, \a, \out, \c\()_owes-\a\()_owes
  .set \out\()_owes, \a\()_owes
.endm

.macro finish_word out, to, x, y, half, next, second
  chi \out, lane_\x, lane_\next, lane_\second
  .if \x == 0 && \y == 0
    iota \out, \half
  .endif
  str \out, [\to, #4 * (HALVES * (\x + 5 * \y) + \half)]
.endm

/* Computes one half of row y of the next state, through the registers out0 to out4. Lane 0 comes
 * last, so that `iota` may use the lanes' registers. */
.macro row from, to, y, half, out0=spare, out1=spare, out2=spare, out3=spare, out4=spare
  .irp x, 0, 1, 2, 3, 4
    load_moved \from, \x, \y, \half
  .endr
  .irp x, 0, 1, 2, 3, 4
    theta_and_rho \x, \y, \half
  .endr
  finish_word \out1, \to, 1, \y, \half, 2, 3
  finish_word \out2, \to, 2, \y, \half, 3, 4
  finish_word \out3, \to, 3, \y, \half, 4, 0
  finish_word \out4, \to, 4, \y, \half, 0, 1
  finish_word \out0, \to, 0, \y, \half, 1, 2
.endm

/* A round ends with half 0 of row 0, which stays in registers for the next round's parities. */
.macro last_row from, to
  row \from, \to, 0, 0, parity_0, parity_1, parity_2, parity_3, parity_4
.endm

/* Calls `emit` for each of the first `count` rounds, with its constant in `constant` and that
 * constant's even and odd bits in `even` and `odd` (Algorithms 5 and 6). */
.macro round_constants count, emit
  .set register, 1
  .rept \count
    .set constant, 0
    .set even, register & 1
    .set odd, 0
    .irp position, 0, 1, 3, 7, 15, 31, 63
      .set constant, constant | ((register & 1) << \position)
      .set odd, odd | ((register & \position & 1) << (\position / 2))
      .set register, (register << 1) ^ (register >> 7) * 0x171
    .endr
    \emit
  .endr
.endm
