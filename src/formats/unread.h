/* unread.h: well-known files that wick does not read, and what to do with them. */
#ifndef WICK_FORMATS_UNREAD_H
#define WICK_FORMATS_UNREAD_H

#include "formats/slice.h"

#include <wick/error.h>

/* Fails with WICK_ERR_FORMAT if the input is one. Some would otherwise pass for folded stacks. */
int unread_refuse(struct slice input, struct wick_error *err);

#endif
