/* What the memory workloads share. Like truth.c they print lines of KIND SAMPLE_TYPE FUNCTION
 * VALUE: in a true profile of that kind, the function's cumulative value. */
#ifndef MEMORY_TRUTH_H
#define MEMORY_TRUTH_H

#include "site.h"

#include <stdio.h>
#include <stdlib.h>

#define MUST(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static inline void fail(int line, const char *condition)
{
    fprintf(stderr, "failed: line %d: %s\n", line, condition);
    _Exit(1);
}

/* Hides a value from the optimiser, so that its allocation stays and is no tail call. */
static inline void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static inline void report(const char *kind, const char *measure, const char *function,
                          size_t objects, size_t bytes)
{
    printf("%s %s_objects %s %zu\n", kind, measure, function, objects);
    printf("%s %s_space %s %zu\n", kind, measure, function, bytes);
}

static inline void report_live(const char *function, size_t objects, size_t size)
{
    report("heap", "inuse", function, objects, objects * size);
}

static inline void report_allocated(const char *function, size_t objects, size_t size)
{
    report("allocs", "alloc", function, objects, objects * size);
}

/* Defines by_NAME(count), which makes `count` blocks of `size` bytes and releases every other one.
 */
#define WAY(name, bytes, allocation, release)            \
    SITE static void by_##name(size_t count)             \
    {                                                    \
        const size_t size = (bytes);                     \
        for (size_t i = 0; i < count; i++) {             \
            void *const block = keep(allocation);        \
            MUST(block);                                 \
            if (i % 2)                                   \
                (release);                               \
        }                                                \
        report_allocated("by_" #name, count, size);      \
        report_live("by_" #name, (count + 1) / 2, size); \
    }

static inline size_t number_or(const char *word, size_t otherwise)
{
    return word ? strtoul(word, NULL, 10) : otherwise;
}

#endif
