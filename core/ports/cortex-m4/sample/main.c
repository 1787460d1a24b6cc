/* An application for boot.elf to start. */
#include "board.h"

int main(void) {
  board_print("application: running\n");
  return 0;
}
