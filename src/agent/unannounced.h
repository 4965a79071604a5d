/* unannounced.h: finds processes of the tree that have not said hello. A daemon's parent often
 * exits before its child has run at all. Such a child is among the newest processes, and has the
 * tree's settings in its environment. */
#ifndef WICK_AGENT_UNANNOUNCED_H
#define WICK_AGENT_UNANNOUNCED_H

#include "arena/settings.h"

#include <sys/types.h>

void unannounced_find(const struct settings *settings, void (*found)(pid_t pid, void *context),
                      void *context);

/* A forked child has its parent's arena until it has said hello. */
bool unannounced_maps_arena(pid_t pid, const struct settings *settings);

/* Whether its environment asks for no profiling, or for another agent's. */
bool unannounced_is_left_out(pid_t pid, const struct settings *settings);

#endif
