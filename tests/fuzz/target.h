/* target.h: a libFuzzer target for data that comes from a profiled process or from the disk. */
#ifndef WICK_FUZZ_TARGET_H
#define WICK_FUZZ_TARGET_H

#include "base/file.h"

#include <wick/profile.h>

struct target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
    void (*make_seeds)(void); /* From today's structs, so that they follow any change. */
};

extern const struct target target_unwind, target_elf, target_arena, target_messages, target_control,
    target_spool;

/* Aborts, saying `what`, unless it holds. */
void require(bool holds, const char *what);

/* The profile must be valid, and its pprof must read back. Frees it. */
void require_valid(struct wick_profile *profile);

void seed_append(byte_vec *seed, const void *bytes, size_t size);

/* Writes the seed to a new file, and empties it. */
void seed_save(byte_vec *seed);

/* Appends a file. SAMPLE_LIBRARY and SAMPLE_STRIPPED are the paths of two builds of sample.c. */
void seed_append_file(byte_vec *seed, const char *path);

/* A sealed memfd of `file_size` bytes that starts with these. */
int memory_file(const void *bytes, size_t size, size_t file_size);

#endif
