/* A block hook for Unicorn that counts how often each block follows each other. One in Python would
 * take most of the time of a run. targets.py prices the counts. */
#include <stdint.h>
#include <stdlib.h>

#define SLOTS (1U << 16)

/* A block is its address << 32 | its size; 0 comes before the first. */
typedef struct edge {
  uint64_t from, to, count;
} edge;

typedef struct counts {
  uint64_t last, used;
  edge edges[SLOTS / 2];
  edge* slots[SLOTS];
} counts;

counts* new_counts(void) { return calloc(1, sizeof(counts)); }

void free_counts(counts* all) { free(all); }

void on_block(void* engine, uint64_t address, uint32_t size, counts* all) {
  (void)engine;
  const uint64_t from = all->last, to = address << 32 | size;
  uint64_t at = (from * 0x9e3779b97f4a7c15 ^ to * 0xc2b2ae3d27d4eb4f) >> 48;
  while (all->slots[at] && (all->slots[at]->from != from || all->slots[at]->to != to)) {
    at = (at + 1) % SLOTS;
  }
  if (!all->slots[at]) {
    if (all->used == SLOTS / 2) abort();
    all->slots[at] = &all->edges[all->used++];
    *all->slots[at] = (edge){from, to, 0};
  }
  all->slots[at]->count++;
  all->last = to;
}
