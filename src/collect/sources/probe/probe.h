/* probe.h: the source that reads what libwick.so writes into a process's arena. */
#ifndef WICK_COLLECT_SOURCES_PROBE_PROBE_H
#define WICK_COLLECT_SOURCES_PROBE_PROBE_H

#include "collect/process.h"
#include "protocol/message.h"

/* Maps the arena of a hello, and gives its size. Returns NULL if that is no arena. */
struct arena *probe_map_arena(int fd, const struct settings *settings, size_t *size);

/* Gives the sender of a hello its arena. Returns false if memory ran out. */
bool probe_open(struct process *process, const struct message *hello, struct arena *arena,
                size_t size);

/* Gives a process the arena that an agent had when it was killed. What had been added up until now
 * is left out, since some of it has been written. Returns false if memory ran out. */
bool probe_take_over(struct process *process, struct arena *arena, size_t size);

/* Whether any of its allocations or mappings may have been recorded. */
bool probe_has_sites(const struct process *process);

/* Takes a MESSAGE_FILE from a process, which may be NULL. */
void probe_take_file(struct collector *collector, struct process *process,
                     const struct message *message);

#endif
