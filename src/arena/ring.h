/* ring.h: carries records from all threads of a process to the agent.
 *
 * Many writers, perhaps in signal handlers, and one reader. None waits for another: a record that
 * does not fit is refused whole. A record is a header word and its payload. A writer claims words
 * by moving `head`, stores the header, the payload, and the header again marked as committed. The
 * reader zeroes what it has read, so a claimed record whose header is still unwritten reads as 0.
 *
 * The capacity is a power of two. Each end keeps its own copy, out of the other's reach. */
#ifndef WICK_ARENA_RING_H
#define WICK_ARENA_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RING_MAX_PAYLOAD_WORDS = 2048 };

struct ring {
    _Alignas(64) _Atomic uint64_t head; /* Words ever claimed. The reader only skips it ahead. */
    _Atomic uint64_t tail;              /* Words ever consumed. Stored by the reader only. */
    _Alignas(64) _Atomic uint64_t words[];
};

/* Appends a record, or returns false if there is no room. Async-signal-safe and reentrant. */
bool ring_push(struct ring *ring, size_t capacity, uint8_t type, const void *payload,
               size_t n_words);

struct ring_reader {
    struct ring *ring;
    size_t capacity;
    uint64_t tail;
    uint64_t end;    /* Where this pass stops. */
    uint64_t broken; /* Records given up on: half-written by a dead thread, or overwritten. */
    bool writers_gone;
    bool may_be_half_read; /* By a reader that was killed before it could move the tail. */
};

struct ring_record {
    uint8_t type;
    size_t n_words;
    uint64_t words[RING_MAX_PAYLOAD_WORDS];
};

/* Starts a pass over what has been claimed so far, and returns its size in words. With
 * `writers_gone`, unfinished records are skipped rather than left for the next pass. */
size_t ring_begin_pass(struct ring_reader *reader, bool writers_gone);

/* Copies out the next record, or returns false at the end of the pass. */
bool ring_next(struct ring_reader *reader, struct ring_record *record);

#endif
