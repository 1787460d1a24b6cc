/* Calls the address in the slot's first word twice: freely, and then with execution confined. */
#include "board.h"

extern const uint32_t slot_start[];

int main(void) {
  const uint32_t address = slot_start[0];
  *(volatile uint16_t*)address = 0x4770; /* bx lr */
  void (*const call)(void) = (void (*)(void))(address | 1);
  call();
  board_print("ran\n");
  board_confine_execution();
  call();
  return 0;
}
