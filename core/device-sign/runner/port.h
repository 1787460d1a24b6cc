/* What runner.c needs of the machine that it runs on. */
#ifndef HBS_RUNNER_PORT_H
#define HBS_RUNNER_PORT_H

#include "hbs/sign.h"

typedef struct runner_port {
  uint32_t (*receive)(void);
  void (*send)(uint32_t word);
  uint32_t (*cycles)(void); /* May wrap. */
  void (*cool)(void);       /* Null, or empties the caches before a measurement. */

  uint8_t* memory; /* For the signature, and to stand in for flash. Aligned for uint32_t. */
  uint32_t memory_size;
  size_t stack_words; /* How far below its own frame the runner may paint the stack; or 0. */

  const hbs_backend* backend;
  const hbs_sign_backend* sign_backend;
} runner_port;

/* Answers requests until it is told to stop. False after one that it cannot hold or does not know.
 */
bool runner_serve(const runner_port* port);

#endif
