/* allocators.h: hooks for the ways in that only some allocators have: their own operator new and
 * delete, jemalloc's mallocx family, and the like.
 *
 * libwick.so does not export these. A host that looks for mallocx would take it for jemalloc, and a
 * C program's plugins would lose their own operator new. Instead the allocator's definitions are
 * rebound to the hooks, just where it has them. */
#ifndef WICK_PROBE_MEMORY_ALLOCATORS_H
#define WICK_PROBE_MEMORY_ALLOCATORS_H

#include <stdbool.h>

/* Call from the constructor. If no heap is to be recorded, the allocator is left alone. */
void allocators_bind(bool is_wanted);

bool allocators_are_wanted(void);

/* Call as recording begins. Turns heap sampling on, or counts why it will be incomplete. */
void allocators_start(void);

/* Whether the code belongs to the allocator's library, if that is not libc. */
bool allocators_hold(const void *code);

#endif
