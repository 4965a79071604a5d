/* request_fds.h: the descriptors that requests hold while they wait. A fork by another thread
 * would leave them open in the child for ever, so the child closes them. */
#ifndef WICK_PROBE_CLIENT_REQUEST_FDS_H
#define WICK_PROBE_CLIENT_REQUEST_FDS_H

#include <stdint.h>

enum { REQUEST_MAX_AT_ONCE = 512 };

/* Each is -1 while closed, as all are in the child of a fork. */
struct request_fds {
    _Atomic int socket;
    _Atomic int attachment;
    _Atomic int spare;
};

/* Returns NULL while REQUEST_MAX_AT_ONCE are in use. */
struct request_fds *request_fds_claim(void);

/* Closes what is open, unless the probe is confined. */
void request_fds_release(struct request_fds *fds);

/* Bracket a call that gives a descriptor and does not block, and the storing of it. Forks and
 * signals wait meanwhile. The first returns the signal mask, for the second. They nest. */
uint64_t request_fds_begin_change(void);
void request_fds_end_change(uint64_t mask);

/* Closes one of them, if it is open. */
void request_fds_close(_Atomic int *fd);

/* The fork handlers, for a fork that runs none. Async-signal-safe. */
void request_fds_before_fork(void);
void request_fds_in_parent(void);
void request_fds_in_child(void);

#endif
