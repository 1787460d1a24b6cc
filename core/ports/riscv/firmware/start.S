/* Reset and traps. RAM comes loaded and otherwise zeroed, so there is nothing to copy or clear. */
#include "firmware/host.h"

  .option arch, +zicsr, +zifencei

  .section .start, "ax", @progbits
  .globl start
start:
  la   sp, stack_top
  la   t0, trap
  csrw mtvec, t0
  call serve
trap:
  li   t0, HOST_BASE
  li   t1, EXIT_TRAP
  sw   t1, HOST_EXIT(t0)
  j    .

  .text
  .globl empty_caches
empty_caches:
  .word 0x0000500f /* VexRiscv's own instruction for the data cache. */
  fence.i
  ret
