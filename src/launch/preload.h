/* preload.h: finds libwick.so, and puts it into the environment of the command. */
#ifndef WICK_LAUNCH_PRELOAD_H
#define WICK_LAUNCH_PRELOAD_H

#include "arena/settings.h"
#include "base/error.h"

#include <limits.h>

/* Gives a path that LD_PRELOAD can hold and, for root, that any user it may become can read. Where
 * the library's own path will not do, that is a copy in a cache folder. */
int preload_find(char path[PATH_MAX], struct wick_error *err);

/* Sets LD_PRELOAD, keeping what it had, and WICK_AGENT. */
void preload_export(const char *path, const struct settings *settings);

#endif
