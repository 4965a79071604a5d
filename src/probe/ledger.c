#include "probe/ledger.h"

#include "probe/arch.h"
#include "probe/label/labels.h"
#include "probe/stack/walk.h"
#include "probe/thread/slots.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_STORE_BYTES = 64 * 1024,
    FIRST_INDEX_SLOTS = 1024,
    SHORT_STACK_FRAMES = 4, /* What is kept of a stack once the store is seven eighths full. */
    LOCK_SPINS = 100,
};

enum { UNLOCKED, LOCKED, LOCKED_WITH_WAITERS };

#define KEY_OFFSET offsetof(struct site, n_frames)

static struct {
    _Alignas(MAX_PAGE_BYTES) _Atomic int lock;
    bool has_failed;
    struct site_store *store;
    size_t mapped_bytes;
    site_id *index; /* Heads of chains through `struct site`'s `next`. */
    size_t n_slots, n_sites;

} ledger PROBE_TABLE;

_Static_assert(sizeof(struct site) <= THREAD_SCRATCH_HEADER_BYTES, "a site fits the scratch space");

PROBE_LOCAL uint32_t ledger_n_sleeps;

bool ledger_wipe_on_fork(void *start, size_t size)
{
    return raw_syscall(SYS_madvise, start, size, MADV_WIPEONFORK) == 0;
}

struct call {
    struct ledger_visit visit;
    ledger_work *work;
    void *argument;
};

static bool run_work(void *context, void *unused_b, void *unused_c)
{
    (void)unused_b;
    (void)unused_c;
    struct call *const call = context;
    const uint64_t control = arch_float_reset();
    call->work(&call->visit, call->argument);
    arch_float_restore(control);
    return true;
}

bool ledger_enter(ledger_work *work, void *argument)
{
    if (probe_is_confined() || !probe_is_active() || ledger.has_failed)
        return false;
    const uint64_t mask = signal_block_all();
    /* A raw clone may share another thread's thread-local data. */
    const bool borrows =
        !current_thread || (!thread_stack_holds(current_thread, (uintptr_t)&mask) &&
                            current_thread->tid != raw_syscall(SYS_gettid));
    struct call call = {{borrows ? slots_borrow() : current_thread, {0}}, work, argument};
    if (call.visit.thread) {
        STACK_ORIGIN_HERE(call.visit.origin);
        call_on_stack(&call, NULL, NULL, run_work, thread_work_stack_top(call.visit.thread));
        if (borrows)
            slots_give_back(call.visit.thread);
    }
    signal_set_mask(mask);
    return call.visit.thread != NULL;
}

struct site *ledger_describe(const struct ledger_visit *visit, enum site_kind kind,
                             const struct stack_copy *copy)
{
    struct site *const site = (struct site *)visit->thread->scratch;
    const struct stack_walk walk =
        stack_capture_from(visit->thread, &visit->origin, copy, site->frames);
    site->n_frames = (uint16_t)walk.n_frames;
    site->kind = (uint8_t)kind;
    site->truncated = walk.truncated;
    site->lock = site->labels = site->custom = site->thinning = 0;
    memcpy(site->thread_name, thread_name_get(), ARENA_NAME_BYTES);
    return site;
}

static void *keep_from_children(long mapped, size_t size)
{
    if (raw_failed(mapped))
        return NULL;
    raw_syscall(SYS_madvise, mapped, size, MADV_DONTFORK);
    return (void *)mapped;
}

void *ledger_map(size_t size)
{
    void *const start =
        keep_from_children(raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                           size);
    if (start)
        raw_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return start;
}

void *ledger_remap(void *start, size_t size, size_t new_size)
{
    const long moved = raw_syscall(SYS_mremap, start, size, new_size, MREMAP_MAYMOVE);
    return raw_failed(moved) ? NULL : (void *)moved;
}

static struct site *site_at(site_id id)
{
    return (struct site *)((char *)ledger.store + id);
}

void *ledger_at(uint32_t offset)
{
    return site_at(offset);
}

static site_id lost_site(enum site_kind kind)
{
    return (site_id)(sizeof(struct site_store) + kind * site_bytes(0));
}

/* The arena's mapping ends with the store's first page. Remapping none of a shared mapping makes a
 * second one of the same file, which can grow, though the descriptor is long closed. */
static bool open_store(void)
{
    char *const first_page = (char *)probe.arena + sites_offset(&probe.settings);
    if (probe.has_sites) {
        ledger.store = keep_from_children(
            raw_syscall(SYS_mremap, first_page, 0, FIRST_STORE_BYTES, MREMAP_MAYMOVE),
            FIRST_STORE_BYTES);
        ledger.index = ledger_map(FIRST_INDEX_SLOTS * sizeof *ledger.index);
    }
    if (!ledger.store || !ledger.index) {
        probe_count(COUNTER_NO_LEDGER, 1);
        ledger.has_failed = true;
        return false;
    }
    ledger.mapped_bytes = FIRST_STORE_BYTES;
    ledger.n_slots = FIRST_INDEX_SLOTS;
    for (enum site_kind kind = 0; kind < SITE_KINDS; kind++)
        site_at(lost_site(kind))->kind = (uint8_t)kind;
    ledger.store->used = SITE_KINDS * site_bytes(0);
    probe.arena->has_used_sites = true;
    return true;
}

static bool take_lock(void)
{
    if (!ledger.store) {
        /* A child that ran no fork handlers has its parent's arena, and must leave it alone. */
        if (!probe_owns_process())
            return false;
        if (!ledger_wipe_on_fork(&ledger, sizeof ledger)) {
            probe_count(COUNTER_NO_LEDGER, 1);
            ledger.has_failed = true;
            return false;
        }
    }
    int seen = UNLOCKED;
    for (int i = 0; !atomic_compare_exchange_strong(&ledger.lock, &seen, LOCKED); i++) {
        seen = UNLOCKED;
        arch_relax();
        if (i < LOCK_SPINS)
            continue;
        ledger_n_sleeps++;
        while (atomic_exchange(&ledger.lock, LOCKED_WITH_WAITERS) != UNLOCKED)
            raw_syscall(SYS_futex, &ledger.lock, FUTEX_WAIT_PRIVATE, LOCKED_WITH_WAITERS, NULL);
        break;
    }
    return true;
}

bool ledger_lock(void)
{
    if (!take_lock())
        return false;
    if (probe_is_active() && !ledger.has_failed && (ledger.store || open_store()))
        return true;
    ledger_unlock();
    return false;
}

void ledger_close(void (*empty_tables)(void))
{
    const uint64_t mask = signal_block_all();
    if (take_lock()) {
        empty_tables();
        if (ledger.store)
            raw_syscall(SYS_munmap, ledger.store, ledger.mapped_bytes ?: FIRST_STORE_BYTES);
        if (ledger.index)
            raw_syscall(SYS_munmap, ledger.index,
                        (ledger.n_slots ?: FIRST_INDEX_SLOTS) * sizeof *ledger.index);
        ledger.store = NULL;
        ledger.index = NULL;
        ledger.mapped_bytes = ledger.n_slots = ledger.n_sites = 0;

        ledger.has_failed = false;
        ledger_unlock();
    }
    signal_set_mask(mask);
}

void ledger_zero(void *start, size_t size)
{
    if (raw_syscall(SYS_madvise, start, size, MADV_DONTNEED) == 0)
        return;
    /* The host has locked its memory. Whole words, for the sake of readers. */
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((volatile uint64_t *)start)[i] = 0;
}

void ledger_unlock(void)
{
    if (atomic_exchange(&ledger.lock, UNLOCKED) == LOCKED_WITH_WAITERS)
        raw_syscall(SYS_futex, &ledger.lock, FUTEX_WAKE_PRIVATE, 1);
}

static size_t key_bytes(const struct site *site)
{
    return site_bytes(site->n_frames) - KEY_OFFSET;
}

static site_id *chain_of(const struct site *site)
{
    return &ledger.index[image_hash(0, &site->n_frames, key_bytes(site)) & (ledger.n_slots - 1)];
}

static bool has_key_of(const struct site *site, const struct site *wanted)
{
    if (memcmp(&site->n_frames, &wanted->n_frames, sizeof *site - KEY_OFFSET) != 0)
        return false;
    for (size_t i = 0; i < wanted->n_frames; i++)
        if (site->frames[i] != wanted->frames[i])
            return false;
    return true;
}

static site_id end_of_sites(void)
{
    return (site_id)(sizeof(struct site_store) + ledger.store->used);
}

struct site *ledger_next_site(struct site *site)
{
    char *const next = site ? (char *)site + site_bytes(site->n_frames) : ledger.store->sites;
    return next < (char *)site_at(end_of_sites()) ? (struct site *)next : NULL;
}

static void link_site(site_id id)
{
    site_id *const chain = chain_of(site_at(id));
    site_at(id)->next = *chain;
    *chain = id;
}

static void grow_index(void)
{
    const size_t size = ledger.n_slots * sizeof *ledger.index;
    site_id *const grown = ledger_remap(ledger.index, size, 4 * size);
    if (!grown)
        return;
    ledger.index = memset(grown, 0, size);
    ledger.n_slots *= 4;
    for (site_id id = lost_site(0); id < end_of_sites(); id += site_bytes(site_at(id)->n_frames))
        if (site_at(id)->n_frames > 0)
            link_site(id);
}

static bool make_room(size_t end, size_t limit)
{
    if (end > limit || end <= ledger.mapped_bytes)
        return end <= limit;
    struct site_store *const grown =
        ledger_remap(ledger.store, ledger.mapped_bytes, 2 * ledger.mapped_bytes);
    if (!grown)
        return false;
    ledger.store = grown;
    ledger.mapped_bytes *= 2;
    return true;
}

site_id ledger_append(enum site_kind kind, size_t size)
{
    const site_id id = end_of_sites();
    if (!make_room(id + sizeof(struct site) + size, sites_capacity(&probe.settings) / 8 * 7))
        return 0;
    site_at(id)->kind = (uint8_t)kind;
    site_at(id)->n_frames = (uint16_t)(size / sizeof(uint64_t));
    ledger.store->used += sizeof(struct site) + size;
    return id;
}

/* Returns 0 if the site is new, and would end past `limit` or cannot be mapped. */
static site_id find_or_add(const struct site *wanted, size_t limit)
{
    for (site_id id = *chain_of(wanted); id != 0; id = site_at(id)->next)
        if (has_key_of(site_at(id), wanted))
            return id;

    const site_id id = end_of_sites();
    const size_t size = site_bytes(wanted->n_frames);
    if (!make_room(id + size, limit))
        return 0;
    memcpy((char *)site_at(id) + KEY_OFFSET, (const char *)wanted + KEY_OFFSET, key_bytes(wanted));
    link_site(id);
    ledger.store->used += size;
    if (++ledger.n_sites == ledger.n_slots)
        grow_index();
    return id;
}

site_id ledger_text(const void *text, size_t size)
{
    _Alignas(struct site) char bytes[sizeof(struct site) + LABELS_MAX_BYTES];
    struct site *const site = (struct site *)bytes;
    const size_t n_words = (size + 7) / 8;
    memset(site, 0, site_bytes(n_words));
    site->kind = SITE_TEXT;
    site->n_frames = (uint16_t)n_words;
    memcpy(site->frames, text, size);
    return find_or_add(site, sites_capacity(&probe.settings) / 8 * 7);
}

site_id ledger_site(struct site *described)
{
    enum { OWN_FRAMES = 3 }; /* At most, at the leaf. */
    const size_t capacity = sites_capacity(&probe.settings);
    described->labels = labels_site();
    const site_id whole = find_or_add(described, capacity / 8 * 7);
    if (whole != 0)
        return whole;

    probe_count(COUNTER_SHORTENED_SITES, 1);
    _Alignas(struct site) char
        bytes[sizeof(struct site) + (OWN_FRAMES + SHORT_STACK_FRAMES) * sizeof(uint64_t)] = {0};
    struct site *const shortened = (struct site *)bytes;
    shortened->n_frames = described->n_frames < OWN_FRAMES + SHORT_STACK_FRAMES
                              ? described->n_frames
                              : OWN_FRAMES + SHORT_STACK_FRAMES;
    shortened->kind = described->kind;
    shortened->custom = described->kind == SITE_CUSTOM ? described->custom : 0;
    shortened->thinning = described->thinning;
    shortened->truncated = true;
    memcpy(shortened->frames, described->frames, shortened->n_frames * sizeof(uint64_t));
    return find_or_add(shortened, capacity) ?: lost_site(described->kind);
}

/* Under the lock, so that no locked instruction is needed. */
static void add_to(_Atomic uint64_t *sum, uint64_t amount)
{
    atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + amount,
                          memory_order_release);
}

static void add_amount(struct site_amount *sum, struct amount amount)
{
    add_to(&sum->object_parts, amount.object_parts);
    add_to(&sum->bytes, amount.bytes);
}

void ledger_add_allocated(site_id site, struct amount amount)
{
    add_amount(&site_at(site)->allocated, amount);
}

void ledger_add_live(site_id site, struct amount amount)
{
    add_amount(&site_at(site)->live, amount);
    add_to(&ledger.store->live_bytes, amount.bytes);
}

void ledger_add_to_half(site_id site, size_t half, struct amount amount)
{
    struct site_half *const changed = &site_at(site)->halves[half];
    const uint64_t peak_number = ledger.store->peak_numbers[half];
    if (changed->peak_number != peak_number) {
        changed->at_peak.object_parts = changed->live.object_parts;
        changed->at_peak.bytes = changed->live.bytes;
        changed->peak_number = peak_number;
    }
    add_amount(&changed->live, amount);
}

void ledger_mark_peak(size_t half)
{
    add_to(&ledger.store->peak_numbers[half], 1);
}
