/* context.h: what the x86-64 files share about calls. */
#ifndef WICK_UNWIND_X86_64_CONTEXT_H
#define WICK_UNWIND_X86_64_CONTEXT_H

#include "unwind/walk.h"

enum { X86_PAGE_BYTES = 4096 };

/* Whether a call ends at `end`. If so, `*target` is where it leads, or 0 if it is indirect. */
bool x86_find_call(const struct walk *walk, uint64_t end, uint64_t *target);

#endif
