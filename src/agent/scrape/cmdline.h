/* cmdline.h: a command line that is fit to show. */
#ifndef WICK_AGENT_SCRAPE_CMDLINE_H
#define WICK_AGENT_SCRAPE_CMDLINE_H

#include <stddef.h>

/* Joins the words with NUL bytes, with "***" for credentials in URLs, for what follows a name such
 * as "password", and for any word that holds `secret`, which may be NULL. When in doubt it masks.
 * Returns memory to free, or NULL if there is none. */
char *cmdline_mask(char *const *words, const char *secret, size_t *size);

#endif
