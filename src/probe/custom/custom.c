/* custom.c: wick/custom.h. Keys are private to the process; the arena has totals by stack. */
#include "probe/custom/keys.h"
#include "probe/custom/names.h"
#include "probe/random.h"
#include "unwind/unwind.h"

#include <string.h>

enum { FILTER_BITS = 18 };

/* One profile in one arena. */
struct book {
    site_id notes[CUSTOM_EVENTS];
    struct custom_keys keys;
};

/* Changed under the ledger's lock, and zero in a forked child. */
static struct {
    _Alignas(MAX_PAGE_BYTES) _Atomic uint32_t generation; /* Of the arena that it is for. */
    _Atomic uint32_t told_refusals;                       /* A bit for each. */
    struct book books[CUSTOM_MAX_PROFILES];
    /* How many keys of sampled profiles are held, by hash. A count that reaches the top stays. */
    _Atomic uint8_t filter[1 << FILTER_BITS];
} state PROBE_TABLE;

static PROBE_LOCAL uint64_t random_state; /* 0 until it is seeded. */

struct change {
    const struct wick_custom *custom;
    uintptr_t key;
    uint64_t amount;
    enum { REMOVE, ADD, ADD_UNSAMPLED, ADD_BAD_AMOUNT } type;
};

static bool is_recording(void)
{
    return probe_is_active() && (probe.settings.records & RECORDS_CUSTOM);
}

static bool is_sampled(const struct wick_custom *custom)
{
    return custom->note.interval > 1;
}

static _Atomic uint8_t *filter_count(const struct wick_custom *custom, uintptr_t key)
{
    return &state.filter[(custom_key_hash(key) >> (64 - FILTER_BITS)) ^ custom->number];
}

static bool may_hold(const struct wick_custom *custom, uintptr_t key)
{
    return atomic_load_explicit(filter_count(custom, key), memory_order_relaxed) != 0;
}

/* Takes the ledger's lock, and forgets what was held in an earlier arena. */
static bool lock_state(void)
{
    if (!ledger_lock())
        return false;
    if (state.generation == probe.generation)
        return true;
    if (state.generation != 0) {
        for (size_t i = 0; i < CUSTOM_MAX_PROFILES; i++)
            custom_keys_free(&state.books[i].keys);
        memset(&state, 0, sizeof state);
    }
    if (!ledger_wipe_on_fork(&state, sizeof state)) {
        ledger_unlock();
        return false;
    }
    state.generation = probe.generation;
    return true;
}

static void count(const struct book *book, enum custom_event event)
{
    ledger_add_allocated(book->notes[event], (struct amount){.bytes = 1});
}

/* Every note is made at the start, so that a full store can still be told of. CUSTOM_DECLARED comes
 * last, and shows that all are there. */
static bool declare(struct book *book, const struct wick_custom *custom)
{
    struct custom_note note = custom->note;
    for (note.event = CUSTOM_EVENTS; note.event-- > 0;) {
        book->notes[note.event] = ledger_text(&note, sizeof note);
        if (book->notes[note.event] == 0) {
            probe_count(COUNTER_SHORTENED_SITES, 1);
            return false;
        }
    }
    count(book, CUSTOM_DECLARED);
    return true;
}

/* A resource is sampled with chance amount / interval, and stands for the inverse of that. */
static struct amount weigh(const struct wick_custom *custom, uint64_t amount)
{
    const uint64_t interval = custom->note.interval;
    if (amount >= interval || amount == 0)
        return (struct amount){SITE_OBJECT_PARTS, amount};
    return (struct amount){(interval * SITE_OBJECT_PARTS + amount / 2) / amount, interval};
}

static void book_holding(const struct wick_custom *custom, struct holding holding, bool is_added)
{
    const struct amount amount = weigh(custom, holding.amount);
    ledger_add_live(holding.site, is_added ? amount : amount_negated(amount));
    _Atomic uint8_t *const held = filter_count(custom, holding.key);
    if (is_sampled(custom) && *held != UINT8_MAX)
        *held += is_added ? 1 : -1;
}

/* Drops the wrappers that follow the probe's own frames, but never the outermost frame. */
static void skip_wrappers(struct site *site, uint64_t n_skipped)
{
    size_t first = 0;
    while (first < site->n_frames &&
           site->frames[first] >> UNWIND_ADDRESS_BITS == site->frames[0] >> UNWIND_ADDRESS_BITS)
        first++;
    if (first == site->n_frames)
        return;
    if (n_skipped >= site->n_frames - first)
        n_skipped = site->n_frames - first - 1;
    site->n_frames -= (uint16_t)n_skipped;
    for (size_t i = first; i < site->n_frames; i++)
        site->frames[i] = site->frames[i + n_skipped];
}

static bool hold(struct book *book, const struct change *change, struct site *described)
{
    /* The store begins with a site for each kind's lost samples, which names no profile. */
    const size_t end_of_lost = sizeof(struct site_store) + SITE_KINDS * site_bytes(0);
    if (!custom_keys_reserve(&book->keys))
        return false;
    described->custom = book->notes[CUSTOM_DECLARED];
    const struct holding holding = {change->key, change->amount, ledger_site(described)};
    if (holding.site < end_of_lost)
        return false;
    custom_keys_add(&book->keys, holding);
    book_holding(change->custom, holding, true);
    return true;
}

static void change_book(struct book *book, const struct change *change, struct site *described)
{
    if (change->type == ADD_BAD_AMOUNT) {
        count(book, CUSTOM_BAD_AMOUNT);
        return;
    }
    const struct holding before = custom_keys_remove(&book->keys, change->key);
    if (before.site != 0)
        book_holding(change->custom, before, false);
    if (before.site != 0 && change->type != REMOVE)
        count(book, CUSTOM_ADDED_TWICE);
    if (before.site == 0 && change->type == REMOVE && !is_sampled(change->custom))
        count(book, CUSTOM_UNKNOWN_KEY);
    if (described && !hold(book, change, described))
        count(book, CUSTOM_NO_ROOM);
}

static void apply(const struct ledger_visit *visit, void *argument)
{
    const struct change *change = argument;
    struct site *const described =
        change->type == ADD ? ledger_describe(visit, SITE_CUSTOM, NULL) : NULL;
    if (described && change->custom->skip_frames > 0)
        skip_wrappers(described, change->custom->skip_frames);
    if (!lock_state())
        return;
    struct book *const book = &state.books[change->custom->number];
    if (book->notes[CUSTOM_DECLARED] != 0 || declare(book, change->custom))
        change_book(book, change, described);
    ledger_unlock();
}

static void write_refusals(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    (void)argument;
    if (!lock_state())
        return;
    for (size_t i = 0; i < CUSTOM_MAX_REFUSALS; i++) {
        const struct custom_note *note = custom_names_refusal(i);
        if (note) {
            ledger_text(note, sizeof *note);
            state.told_refusals |= 1U << i;
        }
    }
    ledger_unlock();
}

/* A profile may have been refused before profiling began, so adding to NULL comes here too. */
static void tell_refusals(void)
{
    const uint32_t told = state.generation == probe.generation ? state.told_refusals : 0;
    for (size_t i = 0; i < CUSTOM_MAX_REFUSALS; i++) {
        if (custom_names_refusal(i) && !(told >> i & 1)) {
            ledger_enter(write_refusals, NULL);
            return;
        }
    }
}

struct wick_custom *wick_custom_get(const char *name, const struct wick_custom_options *options)
{
    struct wick_custom *const custom = custom_names_get(name, options);
    if (!custom && is_recording())
        tell_refusals();
    return custom;
}

static bool is_chosen(const struct wick_custom *custom, uint64_t amount)
{
    if (random_state == 0)
        random_state = machine_cycles() ^ (uintptr_t)&random_state;
    /* With the pid, so that forked children do not all choose alike. */
    const uint64_t random = custom_key_hash(random_next(&random_state) ^ (uint64_t)probe.pid);
    return (uint64_t)((unsigned __int128)random * custom->note.interval >> 64) < amount;
}

static bool has_book(const struct wick_custom *custom)
{
    return atomic_load_explicit(&state.generation, memory_order_relaxed) == probe.generation &&
           __atomic_load_n(&state.books[custom->number].notes[CUSTOM_DECLARED], __ATOMIC_RELAXED);
}

/* Out of line, so that a call with profiling off sets up no frame. */
__attribute__((noinline)) static void add(const struct wick_custom *custom, uintptr_t key,
                                          uint64_t amount)
{
    struct change change = {custom, key, amount, ADD};
    if (!custom) {
        tell_refusals();
        return;
    }
    if (amount >> CUSTOM_AMOUNT_BITS != 0) {
        change.type = ADD_BAD_AMOUNT;
    } else if (is_sampled(custom) && !is_chosen(custom, amount)) {
        if (!may_hold(custom, key) && has_book(custom))
            return;
        change.type = ADD_UNSAMPLED;
    }
    ledger_enter(apply, &change);
}

void wick_custom_add(struct wick_custom *custom, uintptr_t key, int64_t amount)
{
    if (is_recording())
        add(custom, key, (uint64_t)amount);
}

void wick_custom_remove(struct wick_custom *custom, uintptr_t key)
{
    if (is_recording() && custom && (!is_sampled(custom) || may_hold(custom, key)))
        ledger_enter(apply, &(struct change){custom, key, 0, REMOVE});
}
