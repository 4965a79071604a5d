/* wick/custom.h: profiles of who holds a program's own resources, such as connections. See wick.h
 * for what holds for every call.
 *
 *     struct wick_custom *connections = wick_custom_get("connections", NULL);
 *     wick_custom_add(connections, fd, 1);
 *     wick_custom_remove(connections, fd);
 *
 * Each is a kind of profile by its name: the count and the amount that each stack holds now, with
 * the labels that the thread had when it added them. No call uses malloc, so an allocator may make
 * them. A forked child, and profiling that starts anew, begin with nothing held.
 *
 * Misuse and limits never harm the program. They are counted, and the profile's comments tell. */
#ifndef WICK_CUSTOM_H
#define WICK_CUSTOM_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>

WICK_API_BEGIN

struct wick_custom;

struct wick_custom_options {
    size_t size;
    const char *unit;     /* Of amounts, such as "bytes"; spelled as a name is. Default: "count". */
    uint64_t skip_frames; /* Of wrappers around `wick_custom_add`. Inlined ones do not count. */
    /* The mean amount between samples, below 2^48. Smaller resources are recorded with a chance in
     * proportion, and scaled up without bias; the calls for the others take no lock and make no
     * system call. The default, like 1, records every resource exactly. */
    uint64_t sample_interval;
};

/* Finds or makes the profile of this name. It works before profiling starts, and the handle lasts
 * as long as the process. The first call's options hold.
 *
 * A name is an ASCII letter and up to 46 letters, digits and underscores. It cannot be a built-in
 * kind, "custom" or "goroutine". Returns NULL for a bad name, for bad options, and once a process
 * has 64 profiles. */
struct wick_custom *wick_custom_get(const char *name, const struct wick_custom_options *options);

/* Notes that the caller's stack holds `amount` of the resource `key`, until it is removed. Any key
 * will do, 0 included. Adding one that is held replaces it. The call is ignored if the amount is
 * negative or at least 2^48, or if the profile holds 1,048,576 recorded keys. */
void wick_custom_add(struct wick_custom *custom, uintptr_t key, int64_t amount);

/* Any thread may remove a key. One that is not held is ignored, and is counted unless the profile
 * is sampled. Remove a key before it can be reused: before closing or freeing the resource. */
void wick_custom_remove(struct wick_custom *custom, uintptr_t key);

WICK_API_END

#endif
