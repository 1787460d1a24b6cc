/* The little that the images here need of Arm's MPS2 board with AN386, as QEMU emulates it. */
#ifndef HBS_BOARD_H
#define HBS_BOARD_H

#include <stdint.h>

/* Writes to the first serial port. */
void board_print(const char* text);
void board_print_hex(uint32_t value);

/* Makes all memory but the loader's own code execute-never, with the MPU, and undoes that. */
void board_confine_execution(void);
void board_release_execution(void);

/* Ends the emulation with this exit status, given QEMU's -semihosting. Otherwise it halts. */
__attribute__((noreturn)) void board_exit(uint32_t status);

/* Supplied by each image. Its result goes to board_exit(). */
int main(void);

#endif
