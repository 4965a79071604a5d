#include "arena/ring_header.h"

enum { REWIND_WORDS = RING_MAX_PAYLOAD_WORDS };

size_t ring_begin_pass(struct ring_reader *reader, bool writers_gone)
{
    const uint64_t claimed = atomic_load(&reader->ring->head) - reader->tail;
    const size_t size = claimed < reader->capacity ? claimed : reader->capacity;
    reader->end = reader->tail + size;
    reader->writers_gone = writers_gone;
    return size;
}

static _Atomic uint64_t *next_word(const struct ring_reader *reader)
{
    return &reader->ring->words[reader->tail & (reader->capacity - 1)];
}

static uint64_t consume(struct ring_reader *reader)
{
    _Atomic uint64_t *const word = next_word(reader);
    const uint64_t value = atomic_load_explicit(word, memory_order_relaxed);
    atomic_store_explicit(word, 0, memory_order_relaxed);
    reader->tail++;
    return value;
}

/* Sends the writers back to the start, so that they keep to the few pages that are already
 * resident. Until `tail` follows, they still have the room that had been used. */
static void rewind_if_empty(struct ring_reader *reader)
{
    const uint64_t used = reader->tail & (reader->capacity - 1);
    const uint64_t next_lap = reader->tail - used + reader->capacity;
    uint64_t head = reader->tail;
    if (used > REWIND_WORDS && atomic_compare_exchange_strong(&reader->ring->head, &head, next_lap))
        reader->tail = reader->end = next_lap;
}

bool ring_next(struct ring_reader *reader, struct ring_record *record)
{
    bool skipping = false;

    while (reader->tail != reader->end) {
        const uint64_t header = atomic_load_explicit(next_word(reader), memory_order_acquire);
        const size_t n_words = header & 0xffff;
        const bool plausible = header >> 32 == RING_MARK && n_words <= RING_MAX_PAYLOAD_WORDS &&
                               n_words < reader->end - reader->tail;
        const bool committed = plausible && (header & RING_COMMITTED);
        const bool being_written =
            (!skipping && header == 0 && !reader->may_be_half_read) || (!skipping && plausible);

        if (!committed && being_written && !reader->writers_gone)
            break;
        if (!committed) {
            /* Step word by word to the next header. */
            reader->broken += !skipping || plausible;
            skipping = true;
            consume(reader);
            continue;
        }
        consume(reader);
        record->type = (uint8_t)(header >> 16);
        record->n_words = n_words;
        for (size_t i = 0; i < n_words; i++)
            record->words[i] = consume(reader);
        return true;
    }
    reader->may_be_half_read = false;
    rewind_if_empty(reader);
    atomic_store_explicit(&reader->ring->tail, reader->tail, memory_order_release);
    return false;
}
