/* A loader with no defence against glitches, to show that a campaign can defeat one. */
#include "board.h"

extern const volatile uint8_t slot_start[];
extern uint8_t application_start[];

int main(void) {
  if (slot_start[0] != 0x5A) return 1;
  ((void (*)(void))((uintptr_t)application_start | 1))();
  return 0;
}
