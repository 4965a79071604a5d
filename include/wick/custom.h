/* wick/custom.h: profiles of who holds a program's own resources, such as connections. See wick.h
 * for what holds for every call. */
#ifndef WICK_CUSTOM_H
#define WICK_CUSTOM_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>

WICK_API_BEGIN

struct wick_custom;

struct wick_custom_options {
    size_t size;
    const char *unit;     /* Of amounts, such as "bytes". The default is "count". */
    uint64_t skip_frames; /* Of wrappers around `wick_custom_add`. */
};

/* Finds or makes the profile of this name. It works before profiling starts, and the handle lasts
 * as long as the process. */
struct wick_custom *wick_custom_get(const char *name, const struct wick_custom_options *options);

/* Notes that the caller's stack holds `amount` of the resource `key`, until it is removed. */
void wick_custom_add(struct wick_custom *custom, uintptr_t key, int64_t amount);
void wick_custom_remove(struct wick_custom *custom, uintptr_t key);

WICK_API_END

#endif
