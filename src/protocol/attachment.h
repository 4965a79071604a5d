/* attachment.h: bytes too many for a message, in a sealed memfd that travels with it.
 * These make raw system calls, and give failures as -errno. */
#ifndef WICK_PROTOCOL_ATTACHMENT_H
#define WICK_PROTOCOL_ATTACHMENT_H

#include <stddef.h>
#include <wick/capture.h>

enum { ATTACHMENT_MAX_BYTES = 64 << 20 };

/* Returns the descriptor of an empty attachment. */
int attachment_create(void);

/* Fills and seals it. Gives -EMSGSIZE past ATTACHMENT_MAX_BYTES, and -EFBIG past RLIMIT_FSIZE,
 * without the signal. */
int attachment_fill(int fd, const void *data, size_t size);

/* Copies an attachment to newly mapped memory, without blocking whatever `fd` really is. */
int attachment_read(int fd, struct wick_bytes *bytes);

/* Unmaps and empties what `attachment_read` gave. */
void attachment_free(struct wick_bytes *bytes);

#endif
