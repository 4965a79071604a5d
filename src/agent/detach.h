/* detach.h: makes a helper process that is not the caller's child. */
#ifndef WICK_AGENT_DETACH_H
#define WICK_AGENT_DETACH_H

#include <stddef.h>

enum detach_side { DETACH_FAILED, DETACH_PARENT, DETACH_CHILD };

/* Returns twice, as fork does, and gives each side its end of a SOCK_SEQPACKET link. The helper is
 * called `name`, blocks every signal, has /dev/null for its standard streams, and keeps no other
 * descriptor but `keep`. Descriptors 0 to 2 must be open. */
enum detach_side detach(const char *name, const int *keep, size_t n_keep, int *link);

/* Replaces a helper's command line, as ps and pkill see it, with `name` and then `words`, which end
 * with NULL and may be the end of the old one. */
void detach_retitle(const char *name, char *const *words);

/* Puts /dev/null in place of every descriptor except `keep`. The numbers stay taken, because a
 * library preloaded into wick, such as tcmalloc, may still use and close them. */
void close_descriptors(const int *keep, size_t n_keep);

#endif
