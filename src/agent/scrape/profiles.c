#include "agent/scrape/profiles.h"

#include "base/clock.h"
#include "base/loop.h"
#include "collect/caveats.h"
#include "collect/kinds/custom.h"
#include "profile/model.h"
#include "upload/series/series.h"

#include <fnmatch.h>

/* Those with no summary are not in the index. */
static const struct offer offers[] = {
    {"profile", &kind_cpu, OFFER_WINDOW, "CPU time over the next 30 seconds, or ?seconds=N"},
    {"wall", &kind_wall, OFFER_WINDOW, "The same for all time in every thread, running or not"},
    {"heap", &kind_allocs, OFFER_TOTALS, "Live heap blocks"},
    {"allocs", &kind_allocs, OFFER_TOTALS, "Allocations since the start"},
    {"peak", &kind_peak, OFFER_SNAPSHOT, "The heap at each running process's high-water mark"},
    {"mapped", &kind_mapped, OFFER_SNAPSHOT, "Mapped memory"},
    {"resident", &kind_resident, OFFER_SNAPSHOT, "All that is resident, by its owner"},
    {"highwater", &kind_highwater, OFFER_SNAPSHOT,
     "The same at each running process's high-water mark"},
    {"block", &kind_block, OFFER_TOTALS, "Waits since the start"},
    {"mutex", &kind_mutex, OFFER_TOTALS, "Who held the locks that others waited for"},
    {"goroutine", &kind_threads, OFFER_GOROUTINE, "Threads, by stack"},
    {"threads", &kind_threads, OFFER_SNAPSHOT, "Each thread, with its pid and tid"},
    {"spans", &kind_spans, OFFER_TOTALS, "Spans since the start"},
    {"cpu", &kind_cpu, OFFER_WINDOW, NULL},
    {"delta_heap", &kind_allocs, OFFER_GROWTH, NULL},
    {"delta_block", &kind_block, OFFER_GROWTH, NULL},
    {"delta_mutex", &kind_mutex, OFFER_GROWTH, NULL},
};

static const struct kind *const summed[] = {&kind_allocs, &kind_block, &kind_mutex, &kind_spans};

static struct {
    const struct parts *parts;
    struct capture *totals[ARRAY_COUNT(summed)];
    struct capture *growth[ARRAY_COUNT(summed)]; /* NULL until it is first asked for. */
    struct interner names[2]; /* Of threads and processes. The naming worker's. */
} served;

#define NOT_RECORDED "'%s' is not being recorded; add '%s' to --profiles"

static bool is_recorded(const struct kind *kind)
{
    return (kind->records & ~served.parts->collector->settings.records) == 0;
}

bool offer_is_recorded(const struct offer *offer)
{
    return is_recorded(offer->kind);
}

bool offers_start(const struct parts *parts)
{
    served.parts = parts;
    for (size_t i = 0; i < ARRAY_COUNT(summed); i++)
        if (is_recorded(summed[i]) &&
            !(served.totals[i] =
                  capture_open(parts->collector, summed[i], CAPTURE_WHOLE_TREE, CAPTURE_LASTING)))
            return false;
    return true;
}

/* To Alloy and Parca, a target whose page is missing is down. As in Go, it is empty instead. */
static bool is_scraped_by_default(const char *name)
{
    return fnmatch("@(profile|allocs|block|mutex|goroutine)", name, FNM_EXTMATCH) == 0;
}

int offers_find(const char *name, struct offer *offer, struct wick_error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(offers); i++) {
        if (strcmp(offers[i].name, name) != 0)
            continue;
        *offer = offers[i];
        return is_recorded(offer->kind) || is_scraped_by_default(name)
                   ? WICK_OK
                   : wick_fail(err, WICK_ERR_NOT_FOUND, NOT_RECORDED, name, offer->kind->name);
    }
    /* Looking one up by name would let a client use up the names that a run may have. */
    captures_discover_kinds(served.parts->collector);
    const struct kind *kind;
    for (size_t i = 0; (kind = custom_in_use(i)); i++) {
        *offer = (struct offer){.name = kind->name, .kind = kind, .shape = OFFER_SNAPSHOT};
        if (strcmp(kind->name, name) == 0)
            return WICK_OK;
    }
    if (strcmp(name, "threadcreate") == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "wick does not record where threads are created; 'goroutine' has those "
                         "that exist");
    if (strcmp(name, "trace") == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "only Go's runtime has execution traces; 'wall' shows where time goes");
    return wick_fail(err, WICK_ERR_NOT_FOUND, "Unknown profile; /debug/pprof/ lists them");
}

/* No name needs escaping: those of custom profiles are safe in file names, URLs and pages. */
static void print_row(FILE *out, const char *name, bool has_text, const char *summary)
{
    fprintf(out, "<tr><td><a href=\"/debug/pprof/%s\">%s</a><td>", name, name);
    if (has_text)
        fprintf(out, "<a href=\"/debug/pprof/%s?debug=1\">text</a>", name);
    fprintf(out, "<td>%s\n", summary);
}

void offers_print_index(FILE *out, const void *unused)
{
    (void)unused;
    fputs("<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
          "<title>/debug/pprof/</title>\n"
          "<style>:root{color-scheme:light dark;font-family:sans-serif}"
          "td{padding:.2em 1em .2em 0}</style>\n"
          "<h1>/debug/pprof/</h1>\n"
          "<p>Give a profile's address to <code>wick top</code> or <code>go tool pprof</code>.\n"
          "<table>\n",
          out);
    for (size_t i = 0; i < ARRAY_COUNT(offers); i++)
        if (offers[i].summary && is_recorded(offers[i].kind))
            print_row(out, offers[i].name, offers[i].shape != OFFER_WINDOW, offers[i].summary);
    captures_discover_kinds(served.parts->collector);
    const struct kind *kind;
    for (size_t i = 0; (kind = custom_in_use(i)); i++)
        print_row(out, kind->name, true, "Defined by the program");
    print_row(out, "cmdline", false, "The command, with its secrets masked");
    fputs("</table>\n<p><a href=\"/debug/pprof/goroutine?debug=2\">Every thread's stack</a> · "
          "<a href=\"/metrics\">wick's own counters</a>\n",
          out);
}

/* A capture that has just been opened holds no process that has ended. */
static struct take *take_now(const struct kind *kind)
{
    struct capture *const capture =
        capture_open(served.parts->collector, kind, CAPTURE_WHOLE_TREE, 0);
    struct take *const take = capture ? capture_take(capture) : NULL;
    capture_close(capture);
    return take;
}

static struct take *take_sums(const struct offer *offer)
{
    size_t i = 0;
    while (summed[i] != offer->kind)
        i++;
    const bool is_growth = offer->shape == OFFER_GROWTH;
    struct take *const take = is_growth && served.growth[i] ? capture_take(served.growth[i])
                                                            : capture_peek(served.totals[i]);
    if (is_growth && !served.growth[i])
        served.growth[i] = capture_open_next(served.totals[i]);
    if (!take)
        return NULL;
    wick_profile_set_number(take->header, WICK_PROFILE_TIME_NS, clock_ns(CLOCK_REALTIME));
    if (!is_growth)
        wick_profile_set_number(take->header, WICK_PROFILE_DURATION_NS, 0);
    if (strcmp(offer->name, "allocs") == 0)
        wick_profile_set_text(take->header, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "alloc_space");
    return take;
}

static struct take *take_nothing(const struct offer *offer, const struct kind *kind)
{
    struct take *const take = take_new(served.parts->collector, kind, clock_ns(CLOCK_REALTIME), 0);
    if (take && kind == offer->kind)
        caveat_add(take->header, NOT_RECORDED, offer->name, kind->name);
    return take;
}

/* A scraper makes a series of each value. One that is let in stays, or its total would shrink. */
static const char *bound_name(const char *name, bool is_process)
{
    struct interner *const names = &served.names[is_process];
    char group[NAME_MAX + 1];
    snprintf(group, sizeof group, "%s", name);
    series_hide_numbers(group, is_process);
    const uint32_t number = names->entries.count < SERIES_MAX_VALUES
                                ? interner_add_text(names, group)
                                : interner_find(names, group, strlen(group));
    return number == INTERNER_NONE ? SERIES_OVERFLOW : interner_text(names, number);
}

void offer_take(const struct offer *offer, struct capture *window, struct answer *answer)
{
    const bool is_summed = offer->shape == OFFER_TOTALS || offer->shape == OFFER_GROWTH;
    const bool is_empty = !offer_is_recorded(offer);
    answer->options = (struct naming_options){.has_stable_addresses = true,
                                              .drops_fleeting_labels =
                                                  is_summed || offer->shape == OFFER_GOROUTINE};
    if (offer->kind != &kind_threads || offer->shape == OFFER_GOROUTINE)
        answer->options.bound_name = bound_name;
    /* First, so that the totals include every block that it has. */
    if (is_summed && offer->kind == &kind_allocs &&
        !(answer->takes[1] = is_empty ? take_nothing(offer, &kind_heap) : take_now(&kind_heap)))
        return;
    struct take *const take = answer->takes[0] = is_empty    ? take_nothing(offer, offer->kind)
                                                 : is_summed ? take_sums(offer)
                                                 : window    ? capture_take(window)
                                                             : take_now(offer->kind);
    if (take && offer->shape == OFFER_GOROUTINE) {
        take->header->types.count = 0;
        wick_profile_add_sample_type(take->header, "goroutine", "count");
        wick_profile_set_text(take->header, WICK_PROFILE_PERIOD_TYPE, "goroutine");
    }
    if (take && offer->kind == &kind_cpu && served.parts->plan->rate_caveat[0])
        wick_profile_add_comment(take->header, served.parts->plan->rate_caveat);
}
