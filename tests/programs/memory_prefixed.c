/* An allocator by its own names: -DPREFIX=je_ or mi_. */
#include "memory_truth.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these paste names
#ifndef PREFIX
#define PREFIX je_
#endif
#define PASTE(a, b) a##b
#define EXPAND(a, b) PASTE(a, b)
#define OWN(name) EXPAND(PREFIX, name)
// NOLINTEND(bugprone-macro-parentheses)

void *OWN(malloc)(size_t size);
void *OWN(calloc)(size_t count, size_t size);
void *OWN(realloc)(void *block, size_t size);
void *OWN(aligned_alloc)(size_t alignment, size_t size);
void OWN(free)(void *block);

WAY(malloc, 1001, OWN(malloc)(size), OWN(free)(block))
WAY(calloc, 1002, OWN(calloc)(3, size / 3), OWN(free)(block))
WAY(realloc, 1003, OWN(realloc)(NULL, size), OWN(free)(block))
WAY(aligned_alloc, 1024, OWN(aligned_alloc)(64, size), OWN(free)(block))

int main(void)
{
    printf("heap inuse_space nowhere 0\n"); /* Makes stdout's buffer, outside any way. */
    by_malloc(50);
    by_calloc(50);
    by_realloc(50);
    by_aligned_alloc(50);
    return 0;
}
