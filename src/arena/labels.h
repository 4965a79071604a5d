/* labels.h: a set of labels as the probe writes it: "key\0value\0key\0value\0", in the order of
 * the keys, padded with NULs to whole words. */
#ifndef WICK_ARENA_LABELS_H
#define WICK_ARENA_LABELS_H

#include "sys/image.h"

#include <string.h>

enum { LABELS_MAX_BYTES = 1024, LABELS_MAX_COUNT = 32 };

/* Stands for the values of a key that has had too many. */
#define LABELS_OVERFLOW "[overflow]"
/* Stands for a whole set when there have been too many. */
#define LABELS_OVERFLOW_SET "wick.labels\0" LABELS_OVERFLOW

/* A set in the process's private memory. It never changes while a thread has it: a change makes a
 * new one. The agent reads it from outside, and knows it for whole by its identity. */
struct wick_labels {
    uint64_t identity;
    uint64_t size; /* Of the text, with its padding. */
    char text[];
};

/* A set by value. A zeroed one is empty. */
struct label_text {
    size_t size; /* Without padding. */
    _Alignas(uint64_t) char bytes[LABELS_MAX_BYTES];
};

struct label_pair {
    const char *key, *value;
    size_t key_size, size; /* Of the key, and of both, with their NULs. */
};

/* Never 0. */
static inline uint64_t labels_hash(const void *text, size_t size)
{
    return image_hash(0, text, size) ?: 1;
}

/* Steps from a zeroed `pair` through any bytes, as far as they hold whole labels. */
static inline bool labels_next(const char *text, size_t size, struct label_pair *pair)
{
    const size_t at = pair->key ? (size_t)(pair->key - text) + pair->size : 0;
    const size_t key_size = strnlen(text + at, size - at) + 1;
    if (key_size == 1 || at + key_size >= size)
        return false;
    const size_t value_size = strnlen(text + at + key_size, size - at - key_size) + 1;
    *pair = (struct label_pair){text + at, text + at + key_size, key_size, key_size + value_size};
    return value_size > 1 && at + pair->size <= size;
}

/* Appends a label and pads the text. Returns false if there is no room. */
static inline bool labels_append(struct label_text *text, const char *key, const char *value)
{
    const size_t key_size = strlen(key) + 1;
    const size_t value_size = strlen(value) + 1;
    if (key_size + value_size > LABELS_MAX_BYTES - text->size)
        return false;
    memcpy(text->bytes + text->size, key, key_size);
    memcpy(text->bytes + text->size + key_size, value, value_size);
    text->size += key_size + value_size;
    memset(text->bytes + text->size, 0, -text->size % sizeof(uint64_t));
    return true;
}

static inline bool labels_has_overflowed(const struct label_pair *pair)
{
    return pair->size - pair->key_size == sizeof LABELS_OVERFLOW &&
           memcmp(pair->value, LABELS_OVERFLOW, sizeof LABELS_OVERFLOW) == 0;
}

/* Copies a set, with LABELS_OVERFLOW for each value that `keeps` turns down. Returns whether it
 * turned any down. */
static inline bool labels_fold(const char *text, size_t size, struct label_text *folded,
                               bool (*keeps)(void *context, const struct label_pair *pair),
                               void *context)
{
    bool any = false;
    folded->size = 0;
    for (struct label_pair pair = {0}; labels_next(text, size, &pair);) {
        const bool is_kept = labels_has_overflowed(&pair) || keeps(context, &pair);
        labels_append(folded, pair.key, is_kept ? pair.value : LABELS_OVERFLOW);
        any |= !is_kept;
    }
    return any;
}

/* Whether wick itself puts this key on samples. */
static inline bool labels_is_reserved(const char *key)
{
    static const char keys[][8] = {"lock",    "pid",    "process", "state",
                                   "syscall", "thread", "tid",     "wait"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (*key == *keys[i] && strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

#endif
