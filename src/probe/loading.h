/* loading.h: where the loader has put libwick.so, and what follows from it.
 *
 * Preloaded, or linked by the executable, it stands in front of libc and every hook is called.
 * Opened by dlopen or needed only by another library, it lies behind libc and none is. Then the
 * hooks for threads, signals and exec are bound in by hand (rebind.h). Those for memory and locks
 * are not: a block or a lock would be seen at one end of its life only. */
#ifndef WICK_PROBE_LOADING_H
#define WICK_PROBE_LOADING_H

#include <link.h>
#include <stdbool.h>

bool loading_is_in_front(void);

/* Whether another copy of the library was loaded earlier. Only for the constructor: later,
 * another thread may be unloading the objects that it looks at. */
bool loading_is_duplicate(void);

/* Whether the executable is the wick command. */
bool loading_is_into_wick(void);

/* libc's own definition of a function, whatever stands in front of it; or NULL. */
void *loading_libc_function(const char *name);

/* Where the search for the functions behind the hooks begins: after ours, or else at libc or its
 * libpthread. */
const struct link_map *loading_first_behind_hooks(void);

/* Whether libc is older than glibc 2.28, whose locks and threads the probe does not know. */
bool loading_has_old_libc(void);

/* For the constructor, behind libc. */
void loading_bind_hooks(void);

#endif
