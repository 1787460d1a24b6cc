/* The words in which the contracts speak. Comments that start with @ are ACSL, the language of
 * Frama-C, and tests/proofs/frama-c proves them. A compiler sees nothing here. */
#ifndef HBS_CONTRACTS_H
#define HBS_CONTRACTS_H

#include "hbs/params.h"

/* Two spellings of one fact: Eva can evaluate only the second, and WP's solvers lose track of it
 * once the pointer moves. */
#ifdef HBS_FOR_WP
/*@ predicate written(uint8_t* bytes, integer size) = \forall uint8_t* byte;
      \base_addr(byte) == \base_addr(bytes) && 0 <= byte - bytes < size ==> \initialized(byte); */
#else
/*@ predicate written(uint8_t* bytes, integer size) = \initialized(bytes + (0 .. size - 1)); */
#endif

/*@ predicate in_bounds(uint8_t* bytes, integer size) = \valid_read(bytes + (0 .. size - 1));

    predicate readable(uint8_t* bytes, integer size) =
      in_bounds(bytes, size) && written(bytes, size);

    predicate writable(uint8_t* bytes, integer size) = \valid(bytes + (0 .. size - 1));

    predicate no_extra_sets(hbs_options* options) = options == \null ||
      (\valid_read(options) && options->extra_set_count == 0);

    predicate is_lms_set(hbs_params* params) =
      params->scheme == HBS_LMS && (params->n == 24 || params->n == 32) &&
      params->chains <= 265 && params->height <= 25; */

#endif
