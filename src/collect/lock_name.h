/* lock_name.h: the value of the label `lock`, from the tags that say where a lock lies. */
#ifndef WICK_COLLECT_LOCK_NAME_H
#define WICK_COLLECT_LOCK_NAME_H

#include "collect/take.h"

enum { LOCK_NAME_BYTES = 256 };

/* The tags have a binary: one for a global, or the frames that allocated it, leaf first. The name
 * is the variable's, else its place in the binary; or that of the first frame in the program's own
 * code. It lasts until the namer's next call, or is in `room`. */
const char *lock_name(struct namer *namer, const struct take *take, const struct tag *tags,
                      size_t count, char room[LOCK_NAME_BYTES]);

#endif
