/* settings.h: what the agent tells every probe of its tree, through the variable WICK_AGENT.
 * The value is the fields below in decimal, joined by colons. */
#ifndef WICK_ARENA_SETTINGS_H
#define WICK_ARENA_SETTINGS_H

#include "kinds/table.h"

#include <stdbool.h>
#include <stdint.h>

#define SETTINGS_VARIABLE "WICK_AGENT"
/* Stands in for it where the probe followed a program into an environment that did not have it. */
#define SETTINGS_HIDDEN_VARIABLE "WICK_HIDDEN_AGENT"
/* Tells `wick agent` that no caller could be told of a failure. */
#define SETTINGS_PRELOADED_VARIABLE "WICK_PRELOADED"

/* An eighth under the usual 512 KiB, which makes up for the error that thinning can add to a live
 * heap of 100 MB or more (probe/memory/storm.h). */
enum { DEFAULT_HEAP_INTERVAL = 448 * 1024 };

struct settings {
    uint64_t agent_pid; /* 0 until it is known. */
    uint64_t version;   /* ARENA_VERSION. It and the next two keep their place in every version. */
    uint64_t socket_id; /* Names the agent's socket, which any local user can see. */
    uint64_t token;     /* Shows that a message comes from the tree. */
    uint64_t request_socket_id; /* Names its socket for requests from the tree. */
    uint64_t ring_words;
    uint64_t tick_ns;       /* The kernel's. */
    uint64_t cpu_period_ns; /* Shorter than a tick only if a perf clock is to be used. */
    uint64_t records;       /* A sum of RECORDS_ values. */
    uint64_t heap_interval; /* The mean of the bytes between samples; 1 for every allocation. */
    uint64_t block_threshold_ns; /* Every wait this long is recorded. */
    uint64_t wall_period_ns;
    uint64_t fault_period; /* Page faults between samples. */
    uint64_t
        has_kernel_frames; /* Then all CPU samples come from outside, and none from the probe. */
    uint64_t cycle_scale;  /* Nanoseconds in 2^32 of the processor's cycles; 0 to use the clock. */
    uint64_t starter_pid;  /* The process whose probe started the agent; 0 under `wick run`. */
    uint64_t agent_user;   /* Its effective uid. */
    uint64_t is_contained; /* The agent is in a pid namespace, whose end would be its own. */
    uint64_t n_filters;    /* The seccomp filters that have been judged. */
    uint64_t forbidden;    /* What they forbid: a sum of CALLS_ values (sys/probe_calls.h). */
};

enum { SETTINGS_TEXT_BYTES = sizeof(struct settings) / sizeof(uint64_t) * 21 };

/* Both are async-signal-safe. Parsing fails for text that another version wrote. */
void settings_format(const struct settings *settings, char text[SETTINGS_TEXT_BYTES]);
bool settings_parse(const char *text, struct settings *settings);

/* For text that another version wrote: fills in the fields that keep their place, which are enough
 * for MESSAGE_UNPROBED, and zeroes the rest. Fails for any other text. */
bool settings_parse_other_version(const char *text, struct settings *settings);

/* How /proc shows an arena. The number of its tree follows, in hexadecimal. */
#define SETTINGS_ARENA_PATH_PREFIX "/memfd:wick-"

enum { SETTINGS_ARENA_NAME_BYTES = sizeof "wick-0123456789abcdef" };

/* The name of the tree's arenas, by which /proc shows that a process belongs to it. */
void settings_name_arena(const struct settings *settings, char name[SETTINGS_ARENA_NAME_BYTES]);

#endif
