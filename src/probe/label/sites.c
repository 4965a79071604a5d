/* sites.c: labels as text sites. Sites last as long as the arena, so only the first values of
 * each key get in. All of it is under the ledger's lock. */
#include "probe/label/labels.h"

enum {
    MAX_KEYS = 64,
    MAX_VALUES = 128, /* Of one key. */
    MAX_SETS = 4096,
    SLOTS = 16384,
};

_Static_assert(MAX_KEYS + MAX_KEYS * MAX_VALUES + MAX_SETS < SLOTS, "a search finds a free slot");

/* A key, with its count of values; a label; or a set, with its site. Each is known by its hash. */
struct slot {
    uint64_t hash; /* 0 if free. */
    uint32_t number;
};

static struct {
    uint32_t generation; /* Of the arena that the rest is about. */
    uint32_t n_keys, n_sets;
    struct slot slots[SLOTS];
} seen PROBE_TABLE;

/* The slot that has this hash, or the free one where it belongs. */
static struct slot *slot_of(uint64_t hash)
{
    size_t at = hash % SLOTS;
    while (seen.slots[at].hash != 0 && seen.slots[at].hash != hash)
        at = (at + 1) % SLOTS;
    return &seen.slots[at];
}

static bool keeps_value(void *context, const struct label_pair *pair)
{
    (void)context;
    /* Inverted, to differ from the set of this label alone. */
    const uint64_t hash = ~labels_hash(pair->key, pair->size) ?: 1;
    if (slot_of(hash)->hash != 0)
        return true;

    const uint64_t key_hash = labels_hash(pair->key, pair->key_size);
    struct slot *const key = slot_of(key_hash);
    if (key->hash == 0 ? seen.n_keys == MAX_KEYS : key->number == MAX_VALUES)
        return false;
    seen.n_keys += key->hash == 0;
    *key = (struct slot){key_hash, key->number + 1};
    slot_of(hash)->hash = hash;
    return true;
}

/* 0 if there are too many sets, or the store is full. */
static site_id site_of(const struct label_text *text)
{
    const size_t padded = text->size + -text->size % sizeof(uint64_t);
    const uint64_t hash = labels_hash(text->bytes, padded);
    struct slot *const slot = slot_of(hash);
    if (slot->hash == 0 && seen.n_sets < MAX_SETS) {
        *slot = (struct slot){hash, ledger_text(text->bytes, padded)};
        seen.n_sets++;
    }
    return slot->number;
}

site_id labels_site(void)
{
    const struct wick_labels *const set = current_labels;
    if (!set)
        return 0;
    if (seen.generation != probe.generation) {
        if (seen.generation != 0)
            memset(&seen, 0, sizeof seen);
        seen.generation = probe.generation;
    }
    const site_id known = slot_of(set->identity)->number;
    if (known != 0)
        return known;

    struct label_text folded;
    const bool has_lost = labels_fold(set->text, set->size, &folded, keeps_value, NULL);
    const site_id site = site_of(&folded);
    if (has_lost || site == 0)
        probe_count(COUNTER_OVERFLOWED_LABELS, 1);
    return site ?: ledger_text(LABELS_OVERFLOW_SET, sizeof LABELS_OVERFLOW_SET);
}
