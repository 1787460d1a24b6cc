/* In place of runtime/board.c on any Cortex-M: output and exit go through QEMU's semihosting. */
#include "board.h"

#define SYS_WRITE0 0x04
#define SYS_EXIT_EXTENDED 0x20

extern uint32_t stack_top[];

static void call_host(uint32_t operation, const void* argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char* text) { call_host(SYS_WRITE0, text); }

void board_print_hex(uint32_t value) {
  char text[9] = {0};
  for (int i = 8; i-- > 0; value >>= 4) text[i] = "0123456789abcdef"[value & 15];
  board_print(text);
}

void board_exit(uint32_t status) {
  const uint32_t application_exit[2] = {0x20026, status};
  for (;;) call_host(SYS_EXIT_EXTENDED, application_exit);
}

/* Neither the verifier nor vectors.c has data to copy or clear. */
void board_reset(void) { board_exit((uint32_t)main()); }

static void on_fault(void) { board_exit(70); }

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {board_reset, on_fault, on_fault}};
