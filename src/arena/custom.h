/* custom.h: how a process tells the agent of its custom profiles.
 *
 * Each profile has a few notes, which are text sites (sites.h). The sites of its resources refer
 * to its CUSTOM_DECLARED note. A note's `allocated.bytes` counts how often its event happened. */
#ifndef WICK_ARENA_CUSTOM_H
#define WICK_ARENA_CUSTOM_H

#include "arena/settings.h"

#include <stddef.h>

enum {
    CUSTOM_NAME_BYTES = 48, /* With the NUL, and for units too. */
    CUSTOM_MAX_PROFILES = 64,
    CUSTOM_MAX_KEYS = 1 << 20,
    CUSTOM_AMOUNT_BITS = 48,
};

/* It starts with a NUL, as no other text does. */
#define CUSTOM_NOTE_MARK UINT64_C(0x6d6f747375630000)

enum custom_event {
    CUSTOM_DECLARED,
    CUSTOM_ADDED_TWICE,
    CUSTOM_UNKNOWN_KEY,
    CUSTOM_BAD_AMOUNT,
    CUSTOM_NO_ROOM,
    CUSTOM_EVENTS,
    /* These stand alone, for a profile that was refused. */
    CUSTOM_BAD_NAME = CUSTOM_EVENTS,
    CUSTOM_BAD_OPTIONS,
    CUSTOM_TOO_MANY,
    CUSTOM_NOTE_TYPES
};

/* Padded with NULs. */
struct custom_note {
    uint64_t mark;
    uint64_t event;
    uint64_t interval; /* 1 if every resource is recorded. */
    char name[CUSTOM_NAME_BYTES];
    char unit[CUSTOM_NAME_BYTES];
};

/* A letter, and then letters, digits and underscores, short enough to fit. */
bool custom_is_word(const char *text);

/* A word that is no built-in kind. It is safe as the start of a file's name. */
bool custom_is_name(const char *text);

#endif
