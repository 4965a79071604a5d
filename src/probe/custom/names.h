/* names.h: the custom profiles that the program has asked for. They outlast forks and
 * arenas, and take no lock, so a fork at any moment leaves them whole. */
#ifndef WICK_PROBE_CUSTOM_NAMES_H
#define WICK_PROBE_CUSTOM_NAMES_H

#include "arena/custom.h"

#include <wick/custom.h>

/* It never changes once the program has it. */
struct wick_custom {
    struct custom_note note;
    uint64_t skip_frames;
    size_t number; /* Below CUSTOM_MAX_PROFILES. */
};

enum { CUSTOM_MAX_REFUSALS = 8 };

/* `wick_custom_get`, except for telling the agent of a refusal. */
struct wick_custom *custom_names_get(const char *name, const struct wick_custom_options *options);

/* Why profiles were refused: the first few distinct notes, with NULL in the gaps. */
const struct custom_note *custom_names_refusal(size_t index);

#endif
