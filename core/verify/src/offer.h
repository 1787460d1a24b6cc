/* Offers a piece of work to the back end. */
#ifndef HBS_OFFER_H
#define HBS_OFFER_H

#include "hbs/backend.h"

/* Records any failure in a back end's `answer`. False if it declined. */
bool hbs_engine_settle(hbs_engine* engine, hbs_status answer);

/* True if portable code has nothing left to do: the entry did the work, or failed, or would not be
 * called because the engine has already failed. The arguments start with `engine` again. */
#define HBS_OFFER(engine, entry, ...)                                                   \
  (HBS_WITH_BACKEND && (engine)->backend != NULL && (engine)->backend->entry != NULL && \
   ((engine)->status != HBS_READY ||                                                    \
    hbs_engine_settle((engine),                                                         \
                      (engine)->backend->entry((engine)->backend->context, __VA_ARGS__))))

#endif
