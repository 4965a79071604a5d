/* path.h: which folder holds the uploads of one service for one destination.
 *
 * It is ROOT/EXPORTER-IDENTITY-SERVICE, with the last two as hashes, so the next run finds it
 * again. Every later release must find it too. */
#ifndef WICK_UPLOAD_SPOOL_PATH_H
#define WICK_UPLOAD_SPOOL_PATH_H

#include "upload/exporter.h"

#include <limits.h>

/* Text to free that differs wherever uploads would end up elsewhere, and has no secret in it. It
 * stays the same when a password or token is replaced. NULL if memory ran out. */
char *spool_identity(const struct destination *destination);

/* The user's own root, by XDG_STATE_HOME or HOME. Returns false if the user has no home. */
bool spool_default_root(char root[static PATH_MAX]);

/* With a NULL service, gives what the paths for all services start with. Returns false with errno
 * set. */
bool spool_folder(char path[static PATH_MAX], const char *root,
                  const struct destination *destination, const char *service);

#endif
