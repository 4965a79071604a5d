/* target.h: a libFuzzer target for data that comes from a profiled process or from the disk. */
#ifndef WICK_FUZZ_TARGET_H
#define WICK_FUZZ_TARGET_H

#include "base/file.h"

#include <stdio.h>
#include <wick/profile.h>

/* The folder of the files that CMakeLists.txt makes for seeds. */
#ifndef SAMPLES
#define SAMPLES ""
#endif

struct target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
    void (*make_seeds)(void); /* From today's structs, so that they follow any change. */
};

extern const struct target target_unwind, target_elf, target_arena, target_messages, target_control,
    target_spool, target_perf_map;

/* Aborts, saying `what`, unless it holds. */
static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", what);
    abort();
}

/* The profile must be valid, and its pprof must read back. Frees it. */
void require_valid(struct wick_profile *profile);

void seed_append(byte_vec *seed, const void *bytes, size_t size);

/* Writes the seed to a new file, and empties it. */
void seed_save(byte_vec *seed);

void seed_append_file(byte_vec *seed, const char *path);

/* A sealed memfd of `file_size` bytes that starts with these. */
int memory_file(const void *bytes, size_t size, size_t file_size);

#endif
