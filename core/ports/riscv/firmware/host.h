/* The host, as sim/hbs_testbench.v shows it on the system's external port. */
#ifndef HBS_RISCV_HOST_H
#define HBS_RISCV_HOST_H

#define ACCELERATOR_BASE 0x80000000
#define HOST_BASE 0x80001000

/* Offsets in bytes. */
#define HOST_STREAM 0 /* Reads a word of standard input, or writes one of standard output. */
#define HOST_CYCLES 4 /* Counts clock cycles. */
#define HOST_EXIT 8   /* Ends the simulation with this exit status. */
#define HOST_FAULT 12 /* Breaks the accelerator during a later command. */

#define EXIT_TRAP 3
#define EXIT_BAD_REQUEST 4

#endif
