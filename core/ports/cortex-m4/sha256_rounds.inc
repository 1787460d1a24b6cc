/* Assembler macros that unroll SHA-256's rounds (FIPS 180-4, Section 6.2.2) for Thumb-2, leaving
 * out whatever a block's fixed words make constant.
 *
 * Registers. r5 to r12 hold a to h before every eighth round; in between the names rotate and the
 * values stay put. The other six form three pairs, whose roles swap each round:
 *   r0, r1   b XOR c, which Maj inherits from the last round; and a temporary
 *   r2, r3   W[t-2], which becomes W[t]; and W[t-1]
 *   r4, lr   W[t-16]; and W[t-15]. Before round 16, the block's address and that of K.
 * So lr is free between calls of `rounds` that end at an even round, and code that is shared is
 * entered with bl, and returns through the frame.
 *
 * A round with a full schedule step takes 32 cycles, and one on a fixed word 18. */
#include "thumb.inc"

/* The start of every frame. */
  .equ SCHEDULE, 0   /* W[t] is at word t mod 16. */
  .equ RETURN, 64    /* Where round 63 goes on to. */
  .equ PARTIAL, 68   /* W[i] + sigma0(W[i+1]) from i = 0, for blocks that start alike. */

/* As `enter`. If a glitch skips the first store to RETURN, the jump through it finds 0 and faults. */
.macro enter_with_rounds frame
  enter \frame
  str r12, [sp, #RETURN]
.endm

.macro return_from_rounds
  ldr lr, [sp, #RETURN]
  bx lr
  trap
.endm

/* Describes the block to the `rounds` that follow.
 *   fixed     a bit for each word known now; it is 0 unless it is one of the next two
 *   pad_at    the word that is 0x80000000
 *   bits      the value of word 15
 *   partials  how many words at PARTIAL stand in for the first steps of the schedule
 *   bytes     1: the words are big-endian at r4. 0: they are at SCHEDULE. */
.macro block fixed=0, pad_at=-1, bits=0, partials=0, bytes=0
  .set FIXED, \fixed
  .set PAD_AT, \pad_at
  .set BITS, \bits
  .set PARTIALS, \partials
  .set BYTES, \bytes
.endm

/* Sets NAME_fixed to whether W[index] is fixed, and NAME to its value or else 0. */
.macro look_up name, index
  .set \name\()_fixed, 0
  .set \name, 0
  .if \index < 16
    .set \name\()_fixed, (FIXED >> (\index)) & 1
    .if \index == PAD_AT
      .set \name, 0x80000000
    .elseif \index == 15
      .set \name, BITS
    .endif
  .endif
.endm

/* out = in + value, in one instruction where the value allows. */
.macro add_constant out, in, value, tmp
  .set addend, (\value) & 0xffffffff
  .if addend < 4096
    addw \out, \in, #addend
  .elseif addend < (addend & -addend) << 8
    add \out, \in, #addend
  .else
    movw \tmp, #addend & 0xffff
    movt \tmp, #addend >> 16
    add \out, \in, \tmp
  .endif
.endm

/* out = sigma0(x) with 7, 18, 3, and sigma1(x) with 17, 19, 10. */
.macro sigma out, x, first, second, shift
  lsrs \out, \x, #\shift
  eor \out, \out, \x, ror #\first
  eor \out, \out, \x, ror #\second
.endm

/* Adds the same function of a value known now to the symbol `constant`. */
.macro constant_sigma x, first, second, shift
  .set twice, (\x << 32) | \x
  .set constant, constant + (((twice >> \first) ^ (twice >> \second) ^ (\x >> \shift)) & 0xffffffff)
.endm

/* Computes W[t] into `w`, which held W[t-2]. Leaves W[t-15] in `w15` for the next round. */
.macro schedule w, w16, w15, tmp
  look_up minus16, t-16
  look_up minus15, t-15
  look_up minus7, t-7
  look_up minus2, t-2
  .set is_partial, t - 16 < PARTIALS
  .set constant, minus16 + minus7
  constant_sigma minus15, 7, 18, 3
  constant_sigma minus2, 17, 19, 10

  /* Loads go together, since each after the first then takes one cycle. */
  .if is_partial
    ldr \w16, [sp, #PARTIAL + 4 * (t - 16)]
  .elseif t == 16 && !minus16_fixed
    ldr \w16, [sp, #SCHEDULE]
  .endif
  .if !minus15_fixed && t - 15 >= PARTIALS
    ldr \w15, [sp, #SCHEDULE + 4 * ((t - 15) % 16)]
  .endif
  .if minus16_fixed && minus7_fixed
    .error "the sum needs one of W[t-16] and W[t-7] to start from"
  .elseif minus16_fixed
    ldr \w16, [sp, #SCHEDULE + 4 * ((t - 7) % 16)]
  .elseif !minus7_fixed
    ldr \tmp, [sp, #SCHEDULE + 4 * ((t - 7) % 16)]
    add \w16, \tmp
  .endif

  .if !minus15_fixed && !is_partial
    sigma \tmp, \w15, 7, 18, 3
    add \w16, \tmp
  .endif
  .if minus2_fixed
    add_constant \w, \w16, constant, \tmp
  .else
    sigma \tmp, \w, 17, 19, 10
    adds \w, \w16, \tmp
    .if constant != 0
      add_constant \w, \w, constant, \tmp
    .endif
  .endif
  .if t + 7 < 64
    str \w, [sp, #SCHEDULE + 4 * (t % 16)]
  .endif
.endm

/* The rest of a round, once K[t] + W[t] has been added to h. The last rotation of each Sigma is
 * folded into its addition. Leaves a XOR b in `tmp`, which is the next round's `bc`. */
.macro mix a, b, c, d, e, f, g, h, bc, tmp
  eor \tmp, \e, \e, ror #5
  eor \tmp, \tmp, \e, ror #19
  add \h, \h, \tmp, ror #6
  eor \tmp, \f, \g
  ands \tmp, \e
  eors \tmp, \g
  add \h, \tmp
  add \d, \h
  eor \tmp, \a, \a, ror #11
  eor \tmp, \tmp, \a, ror #20
  add \h, \h, \tmp, ror #2
  eor \tmp, \a, \b
  ands \bc, \tmp
  eors \bc, \b
  add \h, \bc
.endm

.macro round k, a, b, c, d, e, f, g, h, bc, tmp, w, w16, w15
  look_up word, t
  .if t == FRESH_AT
    .if t < 16 && !word_fixed
      load_address lr, hbs_sha256_k
    .endif
    eor \bc, \b, \c
  .endif
  .if word_fixed
    add_constant \h, \h, \k+word, \tmp
  .elseif t >= 16
    schedule \w, \w16, \w15, \tmp
    add_constant \h, \h, \k, \tmp
    add \h, \w
  .else
    .if BYTES
      ldr \w, [r4, #4 * t]
      ldr \tmp, [lr, #4 * t]
      rev \w, \w
      str \w, [sp, #SCHEDULE + 4 * t]
    .else
      ldr \w, [sp, #SCHEDULE + 4 * t]
      ldr \tmp, [lr, #4 * t]
    .endif
    add \h, \tmp
    add \h, \w
  .endif
  mix \a, \b, \c, \d, \e, \f, \g, \h, \bc, \tmp
.endm

/* Rounds `first` to `end` - 1. With fresh=0 they continue others, and so need more than the state
 * in registers. The glitch test finds the rounds by the two labels. */
.macro rounds first, end, fresh=1
hash_rounds_begin_\@:
  .set FRESH_AT, -1
  .if \fresh
    .set FRESH_AT, \first
  .endif
  .set t, 0
  .irp k, \
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, \
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, \
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, \
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, \
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, \
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, \
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3, \
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2
    .if t < \first || t >= \end
    .elseif t % 8 == 0
      round \k, r5, r6, r7, r8, r9, r10, r11, r12, r0, r1, r2, r4, lr
    .elseif t % 8 == 1
      round \k, r12, r5, r6, r7, r8, r9, r10, r11, r1, r0, r3, lr, r4
    .elseif t % 8 == 2
      round \k, r11, r12, r5, r6, r7, r8, r9, r10, r0, r1, r2, r4, lr
    .elseif t % 8 == 3
      round \k, r10, r11, r12, r5, r6, r7, r8, r9, r1, r0, r3, lr, r4
    .elseif t % 8 == 4
      round \k, r9, r10, r11, r12, r5, r6, r7, r8, r0, r1, r2, r4, lr
    .elseif t % 8 == 5
      round \k, r8, r9, r10, r11, r12, r5, r6, r7, r1, r0, r3, lr, r4
    .elseif t % 8 == 6
      round \k, r7, r8, r9, r10, r11, r12, r5, r6, r0, r1, r2, r4, lr
    .else
      round \k, r6, r7, r8, r9, r10, r11, r12, r5, r1, r0, r3, lr, r4
    .endif
    .set t, t + 1
  .endr
hash_rounds_end_\@:
.endm

/* The eight rounds of a loop's body. `before` names a macro that adds K[t] + W[t] to h. */
.macro eight_rounds before
  \before r12, r1
  mix r5, r6, r7, r8, r9, r10, r11, r12, r0, r1
  \before r11, r0
  mix r12, r5, r6, r7, r8, r9, r10, r11, r1, r0
  \before r10, r1
  mix r11, r12, r5, r6, r7, r8, r9, r10, r0, r1
  \before r9, r0
  mix r10, r11, r12, r5, r6, r7, r8, r9, r1, r0
  \before r8, r1
  mix r9, r10, r11, r12, r5, r6, r7, r8, r0, r1
  \before r7, r0
  mix r8, r9, r10, r11, r12, r5, r6, r7, r1, r0
  \before r6, r1
  mix r7, r8, r9, r10, r11, r12, r5, r6, r0, r1
  \before r5, r0
  mix r6, r7, r8, r9, r10, r11, r12, r5, r1, r0
.endm

/* Applies `op` (add or eor) to the state and the eight words at `offset` from `base`. */
.macro combine op, base, offset=0
  ldr r0, [\base, #\offset]
  ldr r1, [\base, #\offset + 4]
  ldr r2, [\base, #\offset + 8]
  ldr r3, [\base, #\offset + 12]
  \op r5, r0
  \op r6, r1
  \op r7, r2
  \op r8, r3
  ldr r0, [\base, #\offset + 16]
  ldr r1, [\base, #\offset + 20]
  ldr r2, [\base, #\offset + 24]
  ldr r3, [\base, #\offset + 28]
  \op r9, r0
  \op r10, r1
  \op r11, r2
  \op r12, r3
.endm

.macro load_state base, offset=0
  each_word ldr, \base, \offset, r5, r6, r7, r8, r9, r10, r11, r12
.endm

.macro store_state base, offset=0
  each_word str, \base, \offset, r5, r6, r7, r8, r9, r10, r11, r12
.endm

.macro reverse_state
  .irp reg, r5, r6, r7, r8, r9, r10, r11, r12
    rev \reg, \reg
  .endr
.endm

/* Stores word `index` of PARTIAL, given W[index] and W[index+1]. */
.macro store_partial index, this, next, tmp
  sigma \tmp, \next, 7, 18, 3
  add \tmp, \this
  str \tmp, [sp, #PARTIAL + 4 * \index]
.endm
