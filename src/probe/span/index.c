#include "probe/span/index.h"

#include "probe/label/labels.h"

#include <string.h>
#include <sys/mman.h>

enum { MIB = 1 << 20, ROOM_BYTES = 8 * MIB };

/* Every item is charged at least a site's size, so a look-up always ends at an empty slot. */
_Static_assert(ROOM_BYTES / sizeof(struct site) < SPAN_INDEX_SLOTS / 4 * 3, "the index has gaps");

/* Under the ledger's lock. A forked child has none of its parent's. */
static struct {
    _Alignas(MAX_PAGE_BYTES) struct span_index *index;
} present PROBE_TABLE;

static struct span_index *open_index(void)
{
    struct span_index *const index =
        ledger_wipe_on_fork(&present, sizeof present) ? ledger_map(sizeof *index) : NULL;
    if (!index)
        return NULL;
    index->store_bytes = sites_capacity(&probe.settings);
    const long store = raw_syscall(SYS_mremap, (char *)probe.arena + sites_offset(&probe.settings),
                                   0, index->store_bytes, MREMAP_MAYMOVE);
    if (raw_failed(store)) {
        raw_syscall(SYS_munmap, index, sizeof *index);
        return NULL;
    }
    raw_syscall(SYS_madvise, store, index->store_bytes, MADV_DONTFORK);
    index->store = (char *)store;
    index->generation = probe.generation;
    index->holders = 1;
    return index;
}

static void hold(const struct ledger_visit *visit, void *held)
{
    (void)visit;
    if (!ledger_lock())
        return;
    if (present.index && present.index->generation != probe.generation) {
        span_index_release(present.index);
        present.index = NULL;
    }
    if (!present.index && probe_is_active())
        present.index = open_index();
    if (present.index)
        present.index->holders++;
    *(struct span_index **)held = present.index;
    ledger_unlock();
}

struct span_index *span_index_hold(void)
{
    struct span_index *held = NULL;
    ledger_enter(hold, &held);
    return held;
}

void span_index_release(struct span_index *index)
{
    if (!index || --index->holders > 0 || probe_is_confined())
        return;
    raw_syscall(SYS_munmap, index->store, index->store_bytes);
    raw_syscall(SYS_munmap, index, sizeof *index);
}

/* The less an item matters, the sooner it is refused. */
static bool has_room(const struct span_index *index, struct span_index_key key)
{
    static const size_t limits[] = {
        [SPAN_LABELS] = MIB,   [SPAN_STACK] = 6 * MIB, [SPAN_TEXT] = 7 * MIB,
        [SPAN_PATH] = 7 * MIB, [SPAN_TOTAL] = 7 * MIB,
    };
    size_t limit = limits[key.item];
    if (key.item == SPAN_TOTAL && (uint32_t)key.first != 0) /* With labels. */
        limit = 4 * MIB;
    else if (key.item == SPAN_TOTAL && key.second == 0) /* Without even a thread's name. */
        limit = ROOM_BYTES;
    return index->used_bytes < limit;
}

/* From the root, since each piece names the next. */
static site_id store_stack(const struct span_frames *stack)
{
    struct span_stack_piece piece = {.truncated = stack->truncated};
    for (size_t left = stack->count; left > 0;) {
        const size_t count = left < SPAN_PIECE_FRAMES ? left : SPAN_PIECE_FRAMES;
        left -= count;
        memcpy(piece.frames, stack->frames + left, count * sizeof(uint64_t));
        piece.callers = ledger_text(&piece, (1 + count) * sizeof(uint64_t));
        if (piece.callers == 0)
            break;
    }
    return piece.callers;
}

static site_id store_total(const struct span_key *key)
{
    _Alignas(struct site) char bytes[sizeof(struct site) + sizeof *key] = {0};
    struct site *const site = (struct site *)bytes;
    site->kind = SITE_SPAN;
    site->n_frames = sizeof *key / sizeof(uint64_t);
    memcpy(site->frames, key, sizeof *key);
    return ledger_site(site);
}

struct addition {
    struct span_index *index;
    struct span_index_key key;
    const void *contents;
    site_id site;
};

static site_id store(const struct addition *addition)
{
    switch (addition->key.item) {
    case SPAN_TEXT:
        return ledger_text(addition->contents, addition->key.second);
    case SPAN_STACK:
        return store_stack(addition->contents);
    case SPAN_LABELS:
        return labels_site();
    case SPAN_PATH:
        return ledger_text(addition->contents, sizeof(struct span_path));
    default:
        return store_total(addition->contents);
    }
}

static void add_locked(struct addition *addition)
{
    struct span_index *const index = addition->index;
    struct span_index_slot *const slot = span_index_seek(index, addition->key, &addition->site);
    const bool fits = has_room(index, addition->key);
    if (addition->site != 0 || (!fits && addition->key.item != SPAN_LABELS))
        return;

    const struct site_store *const sites = (const struct site_store *)index->store;
    const size_t before = sites->used;
    addition->site = store(addition);
    if (addition->site == 0) {
        /* Other kinds have filled the store. Asking again would be slow, and in vain. */
        if (addition->key.item != SPAN_LABELS)
            index->used_bytes = ROOM_BYTES;
    } else if (fits) {
        const size_t grown = sites->used - before;
        index->used_bytes += grown > sizeof(struct site) ? grown : sizeof(struct site);
        slot->key = addition->key;
        atomic_store_explicit(&slot->site, addition->site, memory_order_release);
    }
}

static void add(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    struct addition *const addition = argument;
    if (!ledger_lock())
        return;
    if (addition->index->generation == probe.generation)
        add_locked(addition);
    ledger_unlock();
}

site_id span_index_add(struct span_index *index, struct span_index_key key, const void *contents)
{
    /* Labels have a limit of their own: the index only spares them the lock. */
    struct addition addition = {index, key, contents, 0};
    if (key.item == SPAN_LABELS || has_room(index, key))
        ledger_enter(add, &addition);
    return addition.site;
}

site_id span_index_text(struct span_index *index, const char *text)
{
    uint64_t hash = 0;
    uint32_t length = 0;
    for (uint32_t count = 8; count == 8 && length < SPAN_MAX_NAME_BYTES; length += count) {
        const uint8_t *const bytes = (const uint8_t *)text + length;
        uint64_t word = 0;
#pragma GCC unroll 8
        for (count = 0; count < 8; count++) {
            if (bytes[count] == 0)
                break;
            word = word << 8 | bytes[count];
        }
        hash = span_hash(hash, word);
    }
    if (length > SPAN_MAX_NAME_BYTES)
        length = SPAN_MAX_NAME_BYTES;
    while (length > 1 && ((uint8_t)text[length] & 0xc0) == 0x80) /* Keeps characters whole. */
        length--;
    const struct span_index_key key = {hash, length, 0, SPAN_TEXT};
    return span_index_get(index, key, text);
}

site_id span_index_stack(struct span_index *index, const struct span_frames *stack)
{
    /* Two chains, so that the multiplications overlap. */
    uint64_t even = 0;
    uint64_t odd = 1;
    for (size_t i = 0; i < stack->count; i += 2) {
        even = span_hash(even, stack->frames[i]);
        if (i + 1 < stack->count)
            odd = span_hash(odd, stack->frames[i + 1]);
    }
    const struct span_index_key key = {span_hash(span_hash(even, 0), odd), (uint32_t)stack->count,
                                       stack->truncated, SPAN_STACK};
    return span_index_get(index, key, stack);
}
