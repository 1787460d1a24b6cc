/* Makes every return and indirect call check its target first, and fault unless that is below
 * CODE_LIMIT.
 *
 * One skipped push, pop or load can make compiled C jump to whatever a register or the stack happens
 * to hold, which may be an address in the image that is being verified. No C source can prevent
 * that. So the assembler reads this file ahead of each source, and these macros take the place of
 * the instructions that they are named after. Each reaches the real one through the suffix `al`,
 * for "always". The procedure call standard lets any call or return change r12 and the flags.
 *
 * A test disassembles boot.elf, to catch any other form of indirect jump that a compiler may use. */

/* `target` holds the address that `instruction` jumps to. */
.macro jump_if_in_code target, instruction:vararg
  cmp \target, #CODE_LIMIT
  bhs .Lastray\@
  \instruction
.Lastray\@:
  udf #0
.endm

/* The one jump that may leave the code starts the application, and follows the change of stack. */
  .set .Lhanding_over, 0
.macro msr special, register
  msral \special, \register
  .ifc \special,msp
    .set .Lhanding_over, 1
  .endif
.endm

.macro bx target
  .if .Lhanding_over
    bxal \target
  .else
    jump_if_in_code \target, bxal \target
  .endif
  .set .Lhanding_over, 0
.endm

.macro blx target
  cmp \target, #CODE_LIMIT
  blo .Lcall\@
  udf #0
.Lcall\@:
  blxal \target
.endm

/* A list with pc must name each register, as GCC's do, since pc's place is found by counting. */
.macro pop list:vararg
  .set .Lat, 0
  .set .Lreturns, 0
  .irp register, \list
    .ifc \register,pc}
      .set .Lreturns, 1
    .else
      .set .Lat, .Lat + 4
    .endif
  .endr
  .if .Lreturns
    ldral r12, [sp, #.Lat]
    jump_if_in_code r12, popal \list
  .else
    popal \list
  .endif
.endm

/* For `ldr pc, [sp], #4`, which is GCC's pop of pc alone. */
.macro ldr register, address:vararg
  .ifc \register,pc
    ldral r12, [sp]
    jump_if_in_code r12, ldral pc, \address
  .else
    ldral \register, \address
  .endif
.endm

/* These two reach only 126 bytes, and GCC does not know that the code between has grown. Skipping
 * one can never take its branch, and testing the register twice keeps that true of the long form. */
.macro cbz register, target
  cbnz.n \register, .Lpast\@
  cmp \register, #0
  beq \target
.Lpast\@:
.endm

.macro cbnz register, target
  cbz.n \register, .Lpast\@
  cmp \register, #0
  bne \target
.Lpast\@:
.endm
