#include "probe/custom/keys.h"

#include "arena/custom.h"

enum { FIRST_SLOTS = 128 };

static size_t home_of(const struct custom_keys *keys, uintptr_t key)
{
    return custom_key_hash(key) >> 32 & (keys->n_slots - 1);
}

/* The key's slot, or the free one where it would go. */
static size_t slot_of(const struct custom_keys *keys, uintptr_t key)
{
    size_t at = home_of(keys, key);
    while (keys->slots[at].site != 0 && keys->slots[at].key != key)
        at = (at + 1) & (keys->n_slots - 1);
    return at;
}

bool custom_keys_reserve(struct custom_keys *keys)
{
    if (keys->count < keys->n_slots / 2)
        return true;
    if (keys->count == CUSTOM_MAX_KEYS)
        return false;
    struct custom_keys grown = {.n_slots = keys->n_slots ? 2 * keys->n_slots : FIRST_SLOTS};
    grown.slots = ledger_map(grown.n_slots * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < keys->n_slots; i++)
        if (keys->slots[i].site != 0)
            custom_keys_add(&grown, keys->slots[i]);
    custom_keys_free(keys);
    *keys = grown;
    return true;
}

void custom_keys_add(struct custom_keys *keys, struct holding holding)
{
    keys->slots[slot_of(keys, holding.key)] = holding;
    keys->count++;
}

struct holding custom_keys_remove(struct custom_keys *keys, uintptr_t key)
{
    if (keys->count == 0)
        return (struct holding){0};
    const size_t mask = keys->n_slots - 1;
    size_t gap = slot_of(keys, key);
    const struct holding removed = keys->slots[gap];
    if (removed.site == 0)
        return removed;

    /* Each later one moves into the gap, unless that lies before its home. */
    for (size_t at = (gap + 1) & mask; keys->slots[at].site != 0; at = (at + 1) & mask) {
        if (((at - home_of(keys, keys->slots[at].key)) & mask) >= ((at - gap) & mask)) {
            keys->slots[gap] = keys->slots[at];
            gap = at;
        }
    }
    keys->slots[gap].site = 0;
    keys->count--;
    return removed;
}

void custom_keys_free(struct custom_keys *keys)
{
    if (keys->slots)
        raw_syscall(SYS_munmap, keys->slots, keys->n_slots * sizeof *keys->slots);
    *keys = (struct custom_keys){0};
}
