#include "arena/ring_header.h"

#include <string.h>

bool ring_push(struct ring *ring, size_t capacity, uint8_t type, const void *payload,
               size_t n_words)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    do {
        /* Acquire: the reader has zeroed the words about to be reused. Signed: a stale `head` may
         * be behind `tail`, and then the exchange fails and reloads it. */
        const uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        if ((int64_t)(head + 1 + n_words - tail) > (int64_t)capacity)
            return false;
    } while (!atomic_compare_exchange_weak(&ring->head, &head, head + 1 + n_words));

    const uint64_t header = ring_header(type, n_words);
    _Atomic uint64_t *const first = &ring->words[head & (capacity - 1)];
    /* The header comes first, so that the reader can step over this record if we die here. */
    atomic_store_explicit(first, header, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    for (size_t i = 0; i < n_words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)payload + i * sizeof word, sizeof word);
        atomic_store_explicit(&ring->words[(head + 1 + i) & (capacity - 1)], word,
                              memory_order_relaxed);
    }
    atomic_store_explicit(first, header | RING_COMMITTED, memory_order_release);
    return true;
}
