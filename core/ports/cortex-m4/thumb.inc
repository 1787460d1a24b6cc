/* Assembler macros that the Thumb-2 routines share. They need ARMv7-M, and no DSP instruction.
 *
 * The macros that leave a routine are written so that no one skipped instruction, such as a glitch
 * of the clock causes, can turn a hash value on the stack into a return address. */
#if __ARM_ARCH_ISA_THUMB != 2 || !defined(__ARMEL__)
#error "This needs little-endian Thumb-2. Give the assembler -mcpu, or build the portable C instead."
#endif
  .syntax unified
  .thumb

  .equ SAVED, 36  /* The size of r4 to r11 and lr, which lie above a frame. */

.macro function name
  .section .text.\name, "ax", %progbits
  .balign 4
  .global \name
  .type \name, %function
\name:
.endm

/* Faults. It follows each jump that would otherwise, if skipped, run on into unrelated code. */
.macro trap
99:
  udf #0
.endm

.macro jump target
  b \target
  trap
.endm

/* Saves the caller's registers and reserves `frame` bytes, then checks that sp has moved by the sum
 * of the two. Leaves 0 in r12. */
.macro enter frame
  mov r12, sp
  push {r4-r11, lr}
  sub sp, #\frame
  sub r12, sp, r12
  adds r12, #\frame + SAVED
  bne 99f
.endm

/* Undoes `enter`, and returns only after the same check. */
.macro leave frame
  mov r0, sp
  add sp, #\frame
  pop {r4-r11, lr}
  sub r0, sp, r0
  cmp r0, #\frame + SAVED
  bne 99f
  bx lr
  trap
.endm

.macro load_address reg, symbol
  movw \reg, #:lower16:\symbol
  movt \reg, #:upper16:\symbol
.endm

/* Applies `op` (ldr or str) to each register, word by word: unlike ldm and stm, at any alignment. */
.macro each_word op, base, offset, registers:vararg
  .set at, \offset
  .irp reg, \registers
    \op \reg, [\base, #at]
    .set at, at + 4
  .endr
.endm
