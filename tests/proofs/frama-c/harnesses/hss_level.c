/* That hbs_hss_level() reads nothing uninitialised and initialises its outputs. Bounds are WP's
 * part: here the sizes are any at all, and the buffers longer than eight levels can reach. */
#include <src/levels.h>

#include "any.h"

static uint8_t key[64], signature[8 * 10240];

int main(void) {
  static const hbs_options none = {0};
  FILL(key), FILL(signature);
  hbs_inputs inputs = {{any(HBS_LMS, HBS_HSS), key, ANY_SIZE(0, SIZE_MAX)},
                       signature,
                       ANY_SIZE(0, SIZE_MAX),
                       or_null(&none)};
  if (EITHER) inputs.key.data = NULL, inputs.key.size = 0;
  if (EITHER) inputs.signature = NULL, inputs.signature_size = 0;
  hbs_tree tree;
  hbs_level level;
  if (hbs_hss_level(&inputs, ANY_WORD, &tree, &level) != HBS_READY) return 0;
  /*@ assert \initialized(&tree.params) && \initialized(&tree.seed) && \initialized(&level.count) &&
             \initialized(&level.root) && \initialized(&level.index) && \initialized(&level.path) &&
             \initialized(&level.randomizer) && \initialized(&level.ots.leaf) &&
             \initialized(&level.ots.values); */
  REACHED(parsed);
  return 0;
}
