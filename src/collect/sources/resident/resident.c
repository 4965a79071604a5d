#include "collect/sources/resident/resident.h"

#include "base/clock.h"
#include "collect/sources/probe/sites.h"
#include "collect/sources/resident/look.h"
#include "collect/sources/source.h"

#include <errno.h>
#include <sys/param.h>

/* Looks that nobody asked for get 0.02% of a core, and may run this far ahead of it. */
#define MAX_DEBT_NS (20 * NS_PER_MS)
#define BUDGET_DIVISOR 5000
#define FRESH_NS NS_PER_SECOND
#define STALE_NS (300 * NS_PER_SECOND)

/* Sizes that differ by less than one part in so many. */
enum { SAME_SIZE = 50, NEAR_SIZE = 8 };

struct resident_process {
    struct look last, highest;
    int64_t looked_ns, looked_cpu_ns;
};

static bool is_within(int64_t a, int64_t b, int64_t parts)
{
    return llabs(a - b) <= MAX(a, b) / parts;
}

static int64_t debt_ns(const struct collector *collector)
{
    return (collector->resident.paid_off_ns - clock_ns(CLOCK_MONOTONIC)) / BUDGET_DIVISOR;
}

static void look_now(struct process *process)
{
    struct resident_sampler *const sampler = &process->collector->resident;
    struct resident_process *const own = process->resident ?: calloc(1, sizeof *own);
    struct look look;
    process->resident = own;
    if (!own || !process_read_sizes(process))
        return;
    own->looked_ns = clock_ns(CLOCK_MONOTONIC);
    own->looked_cpu_ns = process_read_cpu_ns(process);
    if (!look_take(process, &process->sizes, &look)) {
        sampler->n_denied += errno == EACCES || errno == EPERM;
        return;
    }
    vec_free(&own->last.holdings);
    own->last = look;
    if (look.resident_bytes < own->highest.resident_bytes)
        return;
    own->highest = (struct look){own->highest.holdings, look.resident_bytes, look.shared_bytes};
    own->highest.holdings.count = 0;
    vec_for_each (holding, &look.holdings)
        (void)vec_push(&own->highest.holdings, *holding);
}

static void look_within_budget(struct process *process, int64_t max_debt_ns)
{
    struct resident_sampler *const sampler = &process->collector->resident;
    if (debt_ns(process->collector) >= max_debt_ns)
        return;
    const int64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_now(process);
    sampler->paid_off_ns = MAX(sampler->paid_off_ns, clock_ns(CLOCK_MONOTONIC)) +
                           (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) * BUDGET_DIVISOR;
}

void resident_look_at_all(struct collector *collector)
{
    if (collector->settings.records & RECORDS_RESIDENT)
        vec_for_each (process, &collector->processes)
            look_now(*process);
}

static int64_t last_look_bytes(const struct process *process)
{
    return process->resident ? process->resident->last.resident_bytes : 0;
}

/* A process may end at any time, and leaves no files and stacks to look at. */
static void check(struct process *process, const struct process_status *status)
{
    (void)status;
    if (!(process->collector->settings.records & RECORDS_RESIDENT))
        return;
    if (process->probe && process->sizes.most_bytes >= ARENA_LARGE_BYTES)
        process->probe->arena->is_large = true;
    if (!is_within((int64_t)process->sizes.resident_bytes, last_look_bytes(process), NEAR_SIZE))
        look_within_budget(process, MAX_DEBT_NS);
}

/* Those whose size has changed get more of the budget than the others. */
static void refresh(struct process *process)
{
    const struct resident_process *own = process->resident;
    const int64_t age_ns = clock_ns(CLOCK_MONOTONIC) - (own ? own->looked_ns : 0);
    if (own && process_cpu_ns(process) == own->looked_cpu_ns && age_ns < STALE_NS)
        return;
    if (process_cpu_ns(process) != process->checked_cpu_ns && !process_read_sizes(process))
        return;
    if (!is_within((int64_t)process->sizes.resident_bytes, last_look_bytes(process), SAME_SIZE) ||
        age_ns >= STALE_NS)
        look_within_budget(process, MAX_DEBT_NS);
    else if (age_ns >= FRESH_NS)
        look_within_budget(process, MAX_DEBT_NS / 2);
}

struct rooted {
    struct sink sink;
    struct frame root;
};

static void add_with_root(void *context, const struct sample *sample)
{
    const struct rooted *rooted = context;
    struct frame frames[PROCESS_MAX_FRAMES + 1];
    struct sample whole = *sample;
    for (size_t i = 0; i < sample->n_frames; i++)
        frames[i] = sample->frames[i];
    frames[whole.n_frames++] = rooted->root;
    whole.frames = frames;
    whole.tags = 0;
    whole.values[0] = (whole.values[1] + (int64_t)page_bytes() / 2) / (int64_t)page_bytes();
    sink_add(rooted->sink, &whole);
}

static void add_holding(struct process *process, const struct kind *kind, struct holding holding,
                        const char *root, struct sink sink)
{
    struct rooted rooted = {sink, collector_frame(process->collector, root)};
    struct process *const owner =
        holding.ancestor ? look_find_ancestor(process, holding.ancestor) : process;
    const struct frame leaf = frame_named(holding.name);
    struct sample sample = process_sample(process, kind);
    struct site_cursor cursor;
    sample.values[1] = holding.bytes;
    if (holding.bytes <= 0)
        return;
    if (owner && sites_seek(owner, holding.site, &cursor)) {
        sites_add_sample(owner, &cursor, SITE_HEAP, sample, (struct sink){add_with_root, &rooted});
        return;
    }
    sample.frames = &leaf;
    sample.n_frames =
        holding.name != NAME_NONE && holding.part != PART_STACKS && holding.part != PART_WICK;
    sample.thread_name = holding.part == PART_STACKS ? holding.name : NAME_NONE;
    add_with_root(&rooted, &sample);
}

/* What the holdings leave of a look. */
static const char *rest_of_look(const struct process *process)
{
    const struct probe_link *link = process->probe;
    if (!link || process->has_lost_probe || link->counters[COUNTER_UNHOOKED] ||
        link->counters[COUNTER_STARTED_LATE] || link->counters[COUNTER_SANITIZED] ||
        link->counters[COUNTER_SECCOMP_STOPS] || link->counters[COUNTER_NO_LEDGER])
        return "[anonymous]";
    return link->arena->is_fork ? "[allocator or inherited]" : "[allocator]";
}

/* A total and what is known of it. The holdings are of a moment when the size was `known_bytes`. */
struct account {
    holdings holdings;
    int64_t total_bytes, known_bytes;
    const char *rest;
};

/* What each part is multiplied by, so that the holdings fit. The heap is an estimate, and gives way
 * if that is enough. Otherwise mappings do: a mark counts shared pages that only others have used.
 */
static void fit(const holdings *list, double room, double factors[RESIDENT_PARTS])
{
    double sums[RESIDENT_PARTS] = {0}, all = 0;
    vec_for_each (holding, list) {
        sums[holding->part] += (double)holding->bytes;
        all += (double)holding->bytes;
    }
    const double excess = all - room;
    const enum resident_part giver = excess <= sums[PART_HEAP] ? PART_HEAP : PART_MAPPINGS;
    for (enum resident_part part = 0; part < RESIDENT_PARTS; part++)
        factors[part] = excess <= 0            ? 1
                        : excess > sums[giver] ? room / all
                        : part == giver        ? 1 - excess / sums[giver]
                                               : 1;
}

static void add_account(struct process *process, const struct kind *kind, struct account *account,
                        struct sink sink)
{
    static const char *const roots[RESIDENT_PARTS] = {[PART_HEAP] = "[heap]",
                                                      [PART_MAPPINGS] = "[mappings]",
                                                      [PART_SHARED] = "[shared memory]",
                                                      [PART_FILES] = "[files]",
                                                      [PART_STATIC] = "[static data]",
                                                      [PART_STACKS] = "[thread stacks]",
                                                      [PART_WICK] = "[wick]"};
    const int64_t known = MIN(account->known_bytes, account->total_bytes);
    double factors[RESIDENT_PARTS];
    fit(&account->holdings, (double)known, factors);
    int64_t rest = known;
    vec_for_each (holding, &account->holdings) {
        holding->bytes = (int64_t)((double)holding->bytes * factors[holding->part]);
        rest -= holding->bytes;
        add_holding(process, kind, *holding, roots[holding->part], sink);
    }
    add_holding(process, kind, (struct holding){.bytes = rest >= (int64_t)page_bytes() ? rest : 0},
                account->rest, sink);
    add_holding(process, kind, (struct holding){.bytes = account->total_bytes - known},
                "[not examined]", sink);
    vec_free(&account->holdings);
}

static int64_t marked_bytes(const struct process *process, enum site_moment moment)
{
    const uint64_t bytes =
        sites_begin(process).end ? process->probe->sites->marks.resident_bytes[moment] : 0;
    return bytes < MAX_BELIEVED_SIZE ? (int64_t)bytes : 0;
}

/* Takes from a look all that it holds, or just what the process's own sites do not. With no look,
 * the kernel still says how much is in files. */
static void take_from_look(const struct process *process, const struct look *look, bool with_sites,
                           struct account *account)
{
    if (look->resident_bytes == 0)
        (void)vec_push(
            &account->holdings,
            ((struct holding){.part = PART_FILES, .bytes = (int64_t)process->sizes.file_bytes}));
    vec_for_each (holding, &look->holdings)
        if (with_sites || holding->site == 0 || holding->ancestor != 0)
            (void)vec_push(&account->holdings, *holding);
}

/* The kernel also says how much shared memory has come since the look. That is how the workers of a
 * database grow, in a mapping that their marks do not cover. Returns what it added. */
static int64_t add_shared_growth(const struct process *process, const struct look *look,
                                 struct account *account)
{
    const int64_t growth = (int64_t)process->sizes.shared_bytes - look->shared_bytes;
    struct holding *largest = NULL;
    vec_for_each (holding, &account->holdings)
        if ((holding->ancestor != 0 || holding->part == PART_SHARED) &&
            (!largest || holding->bytes > largest->bytes))
            largest = holding;
    if (growth <= 0 || account->total_bytes <= look->resident_bytes ||
        !is_within(account->total_bytes, (int64_t)process->sizes.resident_bytes, NEAR_SIZE))
        return 0;
    if (largest)
        largest->bytes += growth;
    else if (!process->probe || !process->probe->arena->is_fork ||
             !vec_push(&account->holdings,
                       ((struct holding){.part = PART_SHARED, .bytes = growth})))
        return 0;
    return growth;
}

static struct account account_of_look(const struct process *process, const struct look *look,
                                      int64_t total_bytes)
{
    struct account account = {.total_bytes = total_bytes,
                              .known_bytes =
                                  look->resident_bytes ?: (int64_t)process->sizes.file_bytes,
                              .rest = rest_of_look(process)};
    take_from_look(process, look, true, &account);
    account.known_bytes += add_shared_growth(process, look, &account);
    /* What has been freed since is gone from its site, and so not from all alike. */
    vec_for_each (holding, &account.holdings) {
        struct site_cursor cursor;
        if (total_bytes < look->resident_bytes && holding->ancestor == 0 &&
            sites_seek(process, holding->site, &cursor))
            holding->bytes = (int64_t)MIN((uint64_t)holding->bytes, cursor.site->live.bytes);
    }
    return account;
}

/* Files and stacks may have grown since the look, unless the size has not. */
static struct account account_of_mark(const struct process *process, enum site_moment moment,
                                      const struct look *look, int64_t total_bytes)
{
    struct account account = {.total_bytes = total_bytes,
                              .known_bytes = marked_bytes(process, moment)};
    look_add_sites(process, moment, &account.holdings);
    take_from_look(process, look, false, &account);
    const int64_t explained = look->resident_bytes + add_shared_growth(process, look, &account);
    account.rest = is_within(account.known_bytes, explained, NEAR_SIZE) ? rest_of_look(process)
                                                                        : "[allocator or other]";
    return account;
}

static struct account account_now(const struct process *process, const struct look *last)
{
    const int64_t total = (int64_t)process->sizes.resident_bytes;
    if (process->has_ended && marked_bytes(process, MOMENT_EXIT) > 0)
        return account_of_mark(process, MOMENT_EXIT, last, total);
    return account_of_look(process, last,
                           is_within(total, last->resident_bytes, SAME_SIZE) ? last->resident_bytes
                                                                             : total);
}

static struct account account_at_highwater(const struct process *process,
                                           const struct look *highest)
{
    const enum site_moment moment =
        marked_bytes(process, MOMENT_EXIT) > marked_bytes(process, MOMENT_HIGHWATER)
            ? MOMENT_EXIT
            : MOMENT_HIGHWATER;
    const int64_t marked = marked_bytes(process, moment);
    const int64_t total =
        MAX(MAX(marked, highest->resident_bytes), (int64_t)process->sizes.most_bytes);
    /* A look may have come after the release that a mark came before. */
    return marked >= highest->resident_bytes - highest->resident_bytes / SAME_SIZE && marked > 0
               ? account_of_mark(process, moment, highest, total)
               : account_of_look(process, highest, total);
}

static void read_kind(struct process *process, const struct kind *kind, enum reading reading,
                      struct sink sink)
{
    if (!(kind->records & process->collector->settings.records & RECORDS_RESIDENT))
        return;
    if (!process->has_ended && reading == READ_STATE)
        look_now(process);
    else if (!process->has_ended)
        refresh(process);
    const struct resident_process *own = process->resident ?: &(struct resident_process){0};
    struct account account = kind == &kind_resident ? account_now(process, &own->last)
                                                    : account_at_highwater(process, &own->highest);
    add_account(process, kind, &account, sink);
}

static void mark(const struct process *process)
{
    if (!process->resident)
        return;
    vec_for_each (holding, &process->resident->last.holdings)
        pool_mark(&process->collector->names, holding->name);
    vec_for_each (holding, &process->resident->highest.holdings)
        pool_mark(&process->collector->names, holding->name);
}

static void close_process(struct process *process)
{
    process->collector->resident.n_unseen +=
        process->has_ended && process->sizes.resident_bytes == 0;
    if (!process->resident)
        return;
    vec_free(&process->resident->last.holdings);
    vec_free(&process->resident->highest.holdings);
    free(process->resident);
    process->resident = NULL;
}

const struct source source_resident = {
    .read = read_kind, .check = check, .mark = mark, .close = close_process};
