/* The runner as an ordinary program. Words travel as lines of hex, as in the RISC-V test bench. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "port.h"

static uint32_t memory[(16 << 20) / 4];

static uint32_t receive(void) {
  char line[16];
  if (fgets(line, sizeof line, stdin) == NULL) exit(EXIT_FAILURE);
  return (uint32_t)strtoul(line, NULL, 16);
}

static void send(uint32_t word) { printf("%" PRIx32 "\n", word); }

static uint32_t no_cycles(void) { return 0; }

int main(void) {
  const runner_port port = {.receive = receive,
                            .send = send,
                            .cycles = no_cycles,
                            .memory = (uint8_t*)memory,
                            .memory_size = sizeof memory};
  return runner_serve(&port) ? EXIT_SUCCESS : EXIT_FAILURE;
}
