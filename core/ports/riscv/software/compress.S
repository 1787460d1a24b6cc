/* hbs_rv32_compress() of compress.h: FIPS 180-4, Section 6.2.2, in RV32I.
 *
 * The 8 working variables and all 16 schedule words stay in registers, and the whole routine fits a
 * 4 KiB instruction cache. That leaves two temporaries, enough for a sigma function in Horner's form
 * with one register for its right shifts and one for its left. A shift's result is never used by the
 * next instruction, nor a load's by the next two, so a five-stage VexRiscv does not stall.
 * It leaves gp and tp alone. */

#define WORKING a4, a5, a6, a7, t3, t4, t5, t6
#define SCHEDULE s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, t0, t1, t2, a2 /* `block` last. */
#define SAVED ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
#define CONSTANTS a1

/* hbs_head_start */
#define START_B_XOR_C 32
#define START_ROUNDS 36

/* The frame, above the saved registers. */
#define OUT 52
#define CHAINING 56
#define LAST_CONSTANTS 60
#define FRAME_SIZE 64

#define ROUND_SIZE 144

/* Loads or stores each register in turn, at consecutive words from `base`. */
.macro each op, base, registers:vararg
  .set offset, 0
  .irp register, \registers
    \op \register, offset(\base)
    .set offset, offset + 4
  .endr
.endm

/* \r = ROTR^\n1(\x) ^ ROTR^\n2(\x) ^ ROTR^\n3(\x), with `meanwhile` filling the one gap. */
.macro big_sigma r, l, x, n1, n2, n3, meanwhile:vararg
  srli \r, \x, \n3 - \n2
  slli \l, \x, \n2 - \n1
  xor  \r, \r, \x
  xor  \l, \l, \x
  srli \r, \r, \n2 - \n1
  slli \l, \l, \n3 - \n2
  xor  \r, \r, \x
  xor  \l, \l, \x
  srli \r, \r, \n1
  slli \l, \l, 32 - \n3
  \meanwhile
  xor  \r, \r, \l
.endm

/* Leaves the new `a` in \h and the new `e` in \d. Takes b ^ c in \bc, and leaves a ^ b in \ab. */
.macro round t, w, ab, bc, a, b, c, d, e, f, g, h
  lw   a0, 4 * (\t)(CONSTANTS)
  xor  \ab, \f, \g
  and  \ab, \ab, \e
  xor  \ab, \ab, \g                                /* Ch(e, f, g) */
  add  \h, \h, \ab
  add  \h, \h, a0
  big_sigma a0, \ab, \e, 6, 11, 25, add \h, \h, \w
  add  \h, \h, a0                                  /* T1 */
  big_sigma a0, \ab, \a, 2, 13, 22, add \d, \d, \h
  add  \h, \h, a0
  xor  \ab, \a, \b
  and  \bc, \bc, \ab
  xor  \bc, \bc, \b                                /* Maj(a, b, c) */
  add  \h, \h, \bc
.endm

/* A round for each schedule word given, from round \t. */
.macro rounds t, ab, bc, a, b, c, d, e, f, g, h, w, later:vararg
  round \t, \w, \ab, \bc, \a, \b, \c, \d, \e, \f, \g, \h
  .ifnb \later
    rounds \t+1, \bc, \ab, \h, \a, \b, \c, \d, \e, \f, \g, \later
  .endif
.endm

/* \r = SHR^\n0(\x) ^ ROTR^\n1(\x) ^ ROTR^\n2(\x), likewise. */
.macro small_sigma r, l, x, n0, n1, n2, meanwhile:vararg
  srli \r, \x, \n2 - \n1
  slli \l, \x, \n2 - \n1
  xor  \r, \r, \x
  srli \r, \r, \n1 - \n0
  xor  \l, \l, \x
  xor  \r, \r, \x
  slli \l, \l, 32 - \n2
  srli \r, \r, \n0
  \meanwhile
  xor  \r, \r, \l
.endm

/* Replaces W[t] with W[t + 16], for \count words. */
.macro expand count, w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15
  small_sigma a0, a3, \w1, 3, 7, 18, add \w0, \w0, \w9
  small_sigma ra, a3, \w14, 10, 17, 19, add \w0, \w0, a0
  add \w0, \w0, ra
  .if \count > 1
    expand \count-1, \w1, \w2, \w3, \w4, \w5, \w6, \w7, \w8, \w9, \w10, \w11, \w12, \w13, \w14, \w15, \w0
  .endif
.endm

  .option norvc /* Rounds are entered by their size. */
  .section .text.hbs_rv32_compress, "ax", @progbits
  .balign 32
  .globl hbs_rv32_compress
  .type hbs_rv32_compress, @function
hbs_rv32_compress:
  addi sp, sp, -FRAME_SIZE
  each sw, sp, SAVED
  sw   a0, OUT(sp)
  sw   a1, CHAINING(sp)

  /* Choose the round to enter (a0), its working variables (a1) and its b ^ c (ra). */
  lla  a0, .Lrounds
  beqz a3, .Lfrom_the_start
  lw   t0, START_ROUNDS(a3)
  lw   ra, START_B_XOR_C(a3)
  mv   a1, a3
  slli t1, t0, 3
  add  t0, t0, t1
  slli t0, t0, 4 /* Times ROUND_SIZE. */
  add  a0, a0, t0
.Lload:
  each lw, a1, WORKING
  lla  CONSTANTS, hbs_sha256_k
  addi a3, CONSTANTS, 4 * 48
  sw   a3, LAST_CONSTANTS(sp)
  each lw, a2, SCHEDULE
  mv   a3, ra /* Odd rounds take it here. */
  jr   a0

.Lexpand:
  expand 16, SCHEDULE
  addi CONSTANTS, CONSTANTS, 4 * 16
  xor  ra, a5, a6
.Lrounds:
  rounds 0, a3, ra, WORKING, SCHEDULE
  .if . - .Lrounds != 16 * ROUND_SIZE
    .error "ROUND_SIZE is wrong"
  .endif
  lw   a0, LAST_CONSTANTS(sp)
  bne  CONSTANTS, a0, .Lexpand

  lw   a1, CHAINING(sp)
  lw   a0, OUT(sp)
  each lw, a1, s0, s1, s2, s3, s4, s5, s6, s7
  add  a4, a4, s0
  add  a5, a5, s1
  add  a6, a6, s2
  add  a7, a7, s3
  add  t3, t3, s4
  add  t4, t4, s5
  add  t5, t5, s6
  add  t6, t6, s7
  each lw, sp, SAVED
  each sw, a0, WORKING
  addi sp, sp, FRAME_SIZE
  ret

.Lfrom_the_start:
  lw   t0, 4(a1)
  lw   t1, 8(a1)
  xor  ra, t0, t1
  j    .Lload
  .size hbs_rv32_compress, . - hbs_rv32_compress
