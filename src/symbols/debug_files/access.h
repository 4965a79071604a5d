/* access.h: keeps a privileged reader from showing a user a file that the user could not read. */
#ifndef WICK_SYMBOLS_DEBUG_FILES_ACCESS_H
#define WICK_SYMBOLS_DEBUG_FILES_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether the user can read whatever this process can. */
bool access_is_peer(uid_t user);

/* Whether `path`, which has no links, leads to this inode, and the user owns it or can reach and
 * read it without the help of a group. */
bool access_allows(uid_t user, const char *path, dev_t device, ino_t inode);

#endif
