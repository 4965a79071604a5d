/* wick/error.h: how every wick function reports a failure.
 *
 * A function that can fail returns WICK_OK or one of the codes below, and fills the caller's
 * `struct wick_error`, which may be NULL. wick never prints: the message is the caller's. */
#ifndef WICK_ERROR_H
#define WICK_ERROR_H

/* Later releases may add codes: treat any non-zero value as a failure. */
enum wick_status {
    WICK_OK = 0,
    WICK_ERR_MEMORY = 1,      /* Out of memory. */
    WICK_ERR_SYSTEM = 2,      /* A file or system call failed. */
    WICK_ERR_FORMAT = 3,      /* The input is corrupt, or in no known format. */
    WICK_ERR_LIMIT = 4,       /* The input is past a documented limit, or a value overflowed. */
    WICK_ERR_ARGUMENT = 5,    /* The caller asked for something that makes no sense. */
    WICK_ERR_NOT_FOUND = 6,   /* No such sample type, function or file. */
    WICK_ERR_NOT_RUNNING = 7, /* No profiling runs. */
    WICK_ERR_BUSY = 8,        /* What was asked for is under way already. */
};

/* The size of this struct never changes. */
struct wick_error {
    int code;           /* An `enum wick_status`. */
    char message[1020]; /* One sentence with the place and the cause. May quote the input. */
};

#endif
