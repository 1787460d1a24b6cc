/* The signer's test runner, on whatever engines the system has. */
#include "firmware/host.h"
#include "hbs/accelerator_sign.h"
#include "hbs/rv32.h"
#include "port.h"

#define HOST(offset) (*(volatile uint32_t*)(HOST_BASE + (offset)))

void serve(void);
void empty_caches(void);

static uint32_t memory[160 * 1024 / 4];
static hbs_accelerator accelerator;

static uint32_t receive(void) { return HOST(HOST_STREAM); }
static void send(uint32_t word) { HOST(HOST_STREAM) = word; }
static uint32_t cycles(void) { return HOST(HOST_CYCLES); }

/* The first word from the host goes to the test bench's fault register. */
void serve(void) {
  const bool has_engines =
      hbs_accelerator_open(&accelerator, (volatile uint32_t*)ACCELERATOR_BASE) == HBS_READY;
  const hbs_sign_backend engines = hbs_accelerator_sign_backend(&accelerator);
  const runner_port port = {.receive = receive,
                            .send = send,
                            .cycles = cycles,
                            .cool = empty_caches,
                            .memory = (uint8_t*)memory,
                            .memory_size = sizeof memory,
                            .stack_words = 1536,
                            .backend = has_engines ? &accelerator.backend : &hbs_rv32_backend,
                            .sign_backend = has_engines ? &engines : NULL};
  HOST(HOST_FAULT) = receive();
  const uint32_t status = runner_serve(&port) ? 0 : EXIT_BAD_REQUEST;
  for (;;) HOST(HOST_EXIT) = status;
}
