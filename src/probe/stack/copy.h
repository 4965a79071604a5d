/* copy.h: where a hook's stack walk starts, and a copy of the stack for walking it later. */
#ifndef WICK_PROBE_STACK_COPY_H
#define WICK_PROBE_STACK_COPY_H

#include "probe/arch.h"

#include <stddef.h>
#include <stdint.h>

enum { STACK_COPY_BYTES = 20 * 1024 };

struct stack_copy {
    struct stack_origin origin;
    size_t size;
    uint8_t bytes[STACK_COPY_BYTES]; /* From `origin.sp` up. */
};

#endif
