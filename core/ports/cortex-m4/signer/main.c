/* The signer's test runner on the MPS2 board. Its requests have been loaded into the PSRAM, whose
 * upper part stands in for flash, and its answers go to the serial port. */
#include "board.h"
#include "port.h"

#define REQUESTS 0x21000000
#define MEMORY 0x21900000
#define MEMORY_SIZE 0x700000

/* The board's free-running counter. tests/device/signer/targets.py puts modelled cycles there. */
#define COUNTER (*(volatile uint32_t*)0x40028018)

static const uint32_t* next_word = (const uint32_t*)REQUESTS;

static uint32_t receive(void) { return *next_word++; }

static void send(uint32_t word) {
  board_print_hex(word);
  board_print("\n");
}

static uint32_t cycles(void) { return COUNTER; }

int main(void) {
  static const runner_port port = {.receive = receive,
                                   .send = send,
                                   .cycles = cycles,
                                   .memory = (uint8_t*)MEMORY,
                                   .memory_size = MEMORY_SIZE,
                                   .stack_words = 1536};
  return runner_serve(&port) ? 0 : 1;
}
