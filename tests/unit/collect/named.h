/* named.h: ends a capture's window as the agent does, but on this thread. */
#ifndef WICK_TESTS_COLLECT_NAMED_H
#define WICK_TESTS_COLLECT_NAMED_H

#include "collect/capture.h"
#include "collect/naming.h"

static inline struct wick_profile *take_named(struct capture *capture)
{
    struct namer *const namer = namer_new(0);
    struct take *const take = capture_take(capture);
    struct wick_profile *const profile =
        naming_make_profile(namer, &take, 1, &(struct naming_options){0});
    take_free(take);
    namer_free(namer);
    return profile;
}

#endif
