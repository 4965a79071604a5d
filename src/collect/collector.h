/* collector.h: reads the arenas of a process tree and feeds the open captures (capture.h). */
#ifndef WICK_COLLECT_COLLECTOR_H
#define WICK_COLLECT_COLLECTOR_H

#include "binaries/binaries.h"
#include "collect/generated_code.h"
#include "collect/pool.h"
#include "collect/stack_table.h"
#include "collect/wall/sampler.h"
#include "protocol/message.h"
#include "sys/executable.h"

struct process;
struct capture;

/* The first of the collector's names. */
enum fixed_name { NAME_NONE, NAME_TRUNCATED, NAME_LOST, NAME_UNKNOWN };

enum { MAX_UNPROBED = 64, MAX_DEATHS = 8 };

enum process_end { PROCESS_EXITED, PROCESS_CALLED_EXEC };

enum { MAX_TAGS = 4 };

/* One more label. It is `text` if that is not NAME_NONE; else, if `binary` is not 0, the name of
 * the variable at the ELF address `number` in binary `binary` - 1, if it has one; else the number.
 */
struct tag {
    uint32_t key, text; /* Names. */
    uint64_t binary;
    int64_t number;
};

struct death {
    pid_t pid;
    uint32_t name;
    int signal_number;
    int64_t heap_bytes;
    int64_t time_ns; /* Monotonic. */
    uint64_t serial; /* From 1. */
};

struct unprobed {
    enum executable_kind kind;
    uint32_t path;   /* A name. */
    uint64_t serial; /* Of the last time that it ran, from 1. */
};

struct collector {
    struct settings settings;
    bool keeps_own_frames;
    int64_t started_ns;
    int64_t reclaimed_at_age_ns;
    long n_cpus;

    VEC(struct process *) processes;
    VEC(struct capture *) captures;
    struct binaries binaries;
    VEC(struct generated_code *) generated; /* With NULL in the gaps. */
    size_t first_free_generated;            /* No lower one is. */
    struct pool names; /* Of processes, threads and frames that have no binary. */

    struct pool tag_sets; /* Arrays of `struct tag`. */
    struct wall_sampler wall;
    struct label_set *checked_labels; /* The last result of `labels_check`. */

    /* Since the start. */
    uint64_t counters[ARENA_COUNTERS];
    uint64_t ended_counters[ARENA_COUNTERS]; /* The part of processes that have ended. */
    uint64_t n_unprobed_runs, n_deaths;
    VEC(struct unprobed) unprobed; /* The last MAX_UNPROBED distinct ones. */
    VEC(struct death) deaths;      /* The last MAX_DEATHS. */
    size_t n_open_symbolizers;
    bool takes_often;
    int64_t sampled_cpu_ns;
    uint64_t refused_arenas;
    uint64_t unread_labels; /* Looks at a sleeping thread that could not find them. */
};

/* Returns NULL if memory ran out. */
struct collector *collector_new(const struct settings *settings, bool keeps_own_frames);

/* Every process must have been detached, and every capture closed. */
void collector_free(struct collector *collector);

/* Starts reading the arena of a hello. Returns NULL, and counts it, if that is no arena. */
struct process *collector_attach(struct collector *collector, const struct message *hello);

/* Reads the last of an arena that nothing writes to any more, and frees the process. */
void collector_detach(struct collector *collector, struct process *process, enum process_end end);

/* Whether any of the process's allocations or mappings has been recorded. */
bool collector_has_memory_of(const struct process *process);

/* Call before detaching a process that was killed or crashed. Returns whether it was noted: it held
 * some heap, and fewer than MAX_DEATHS were noted in the last minute. */
bool collector_note_death(struct collector *collector, const struct process *process,
                          int signal_number);

/* Reads what every arena holds. Returns how full the fullest ring was, from 0 to 1. */
double collector_drain(struct collector *collector);

/* Takes a MESSAGE_FILE from a process, which may be NULL. */
void collector_take_file(struct collector *collector, struct process *process, int fd);

void collector_note_unprobed(struct collector *collector, enum executable_kind kind,
                             const char *path);

/* For the kinds: numbers a set of up to MAX_TAGS tags. Gives 0 if there is no room. */
uint32_t collector_tags(struct collector *collector, const struct tag *tags, size_t count);

/* For the kinds. Gives NAME_UNKNOWN if there is no room for the name. */
uint32_t collector_name(struct collector *collector, const char *text, size_t max_length);

#endif
