#include "agent/scrape/profiles.h"

#include "agent/record/recording.h"
#include "agent/scrape/totals.h"
#include "base/clock.h"
#include "base/loop.h"
#include "collect/kinds/custom.h"
#include "collect/symbol_tables.h"

#define UPDATE_INTERVAL_NS (15 * NS_PER_SECOND)

/* Those with no summary are not in the index. */
static const struct offer offers[] = {
    {"profile", &kind_cpu, OFFER_WINDOW, "CPU time over the next 30 seconds, or ?seconds=N"},
    {"wall", &kind_wall, OFFER_WINDOW, "The same for all time in every thread, running or not"},
    {"heap", &kind_allocs, OFFER_TOTALS, "Live heap blocks"},
    {"allocs", &kind_allocs, OFFER_TOTALS, "Allocations since the start"},
    {"peak", &kind_peak, OFFER_SNAPSHOT, "The heap at each running process's high-water mark"},
    {"mapped", &kind_mapped, OFFER_SNAPSHOT, "Mapped memory"},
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
    struct totals totals[ARRAY_COUNT(summed)];
    struct alarm alarm;
} served;

static bool is_recorded(const struct kind *kind)
{
    return (kind->records & ~served.parts->collector->settings.records) == 0;
}

static void update_totals(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < ARRAY_COUNT(summed); i++)
        if (is_recorded(summed[i]))
            totals_update(&served.totals[i]);
    symbol_tables_rest(served.parts->collector);
    alarm_set(&served.alarm, clock_ns(CLOCK_MONOTONIC) + UPDATE_INTERVAL_NS);
}

bool offers_start(const struct parts *parts)
{
    served.parts = parts;
    for (size_t i = 0; i < ARRAY_COUNT(summed); i++)
        if (is_recorded(summed[i]) && !totals_open(&served.totals[i], parts->collector, summed[i]))
            return false;
    if (!loop_add_alarm(parts->loop, &served.alarm, update_totals, NULL))
        return false;
    alarm_set(&served.alarm, clock_ns(CLOCK_MONOTONIC) + UPDATE_INTERVAL_NS);
    return true;
}

/* Looking one up by name would let a client use up the names that a run may have. */
static const struct kind *nth_custom_kind(size_t n)
{
    vec_for_each (recorded, &served.parts->recording->recorded)
        if ((recorded->kind->traits & KIND_CUSTOM) && n-- == 0)
            return recorded->kind;
    return NULL;
}

int offers_find(const char *name, struct offer *offer, struct wick_error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(offers); i++) {
        if (strcmp(offers[i].name, name) != 0)
            continue;
        *offer = offers[i];
        return is_recorded(offer->kind)
                   ? WICK_OK
                   : wick_fail(err, WICK_ERR_NOT_FOUND,
                               "'%s' is not being recorded; add '%s' to --profiles", name,
                               offer->kind->name);
    }
    custom_discover(served.parts->collector);
    const struct kind *kind;
    for (size_t i = 0; (kind = nth_custom_kind(i)); i++) {
        *offer = (struct offer){kind->name, kind, OFFER_SNAPSHOT, NULL};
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
    custom_discover(served.parts->collector);
    const struct kind *kind;
    for (size_t i = 0; (kind = nth_custom_kind(i)); i++)
        print_row(out, kind->name, true, "Defined by the program");
    print_row(out, "cmdline", false, "The command, with its secrets masked");
    fputs("</table>\n<p><a href=\"/debug/pprof/goroutine?debug=2\">Every thread's stack</a> · "
          "<a href=\"/metrics\">wick's own counters</a>\n",
          out);
}

/* A capture that has just been opened holds no process that has ended. */
static struct wick_profile *take_now(const struct kind *kind, struct capture *window)
{
    struct capture *const capture =
        window ?: capture_open(served.parts->collector, kind, CAPTURE_WHOLE_TREE);
    struct wick_profile *const profile = capture ? capture_take(capture) : NULL;
    if (capture && !window)
        capture_close(capture);
    if (profile_is_sound(profile))
        return profile;
    wick_profile_free(profile);
    return NULL;
}

static struct wick_profile *take_plain(const struct offer *offer, struct capture *window)
{
    struct wick_profile *const taken = take_now(offer->kind, window);
    if (!taken)
        return NULL;
    struct copy copy = copy_begin(taken);
    if (offer->shape == OFFER_GOROUTINE) {
        wick_profile_add_sample_type(copy.profile, "goroutine", "count");
        wick_profile_set_text(copy.profile, WICK_PROFILE_PERIOD_TYPE, "goroutine");
    } else {
        copy_add_types(&copy, taken);
    }
    if (offer->kind == &kind_cpu && served.parts->plan->rate_caveat[0])
        wick_profile_add_comment(copy.profile, served.parts->plan->rate_caveat);
    copy_samples(&copy, taken, 0, offer->shape != OFFER_GOROUTINE);
    wick_profile_free(taken);
    return copy_end(&copy);
}

static struct wick_profile *take_totals(const struct offer *offer)
{
    struct totals *totals = served.totals;
    while (summed[totals - served.totals] != offer->kind)
        totals++;
    /* First, so that the totals include every block that it has. */
    struct wick_profile *const live =
        offer->kind == &kind_allocs ? take_now(&kind_heap, NULL) : NULL;
    if ((offer->kind == &kind_allocs && !live) || !totals_update(totals)) {
        wick_profile_free(live);
        return NULL;
    }
    struct copy copy = totals_begin_copy(totals);
    if (live) {
        copy_add_types(&copy, live);
        copy_samples(&copy, live, SAMPLE_VALUES, false);
        vec_for_each (comment, &live->comments)
            wick_profile_add_comment(copy.profile, *comment);
        wick_profile_free(live);
    }
    if (strcmp(offer->name, "allocs") == 0)
        wick_profile_set_text(copy.profile, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "alloc_space");
    if (offer->shape == OFFER_GROWTH)
        totals_read_growth(totals, &copy);
    else
        totals_read(totals, &copy);
    return copy_end(&copy);
}

struct wick_profile *offer_take(const struct offer *offer, struct capture *window)
{
    struct wick_profile *const profile =
        offer->shape == OFFER_TOTALS || offer->shape == OFFER_GROWTH ? take_totals(offer)
                                                                     : take_plain(offer, window);
    symbol_tables_rest(served.parts->collector);
    if (profile_is_sound(profile))
        return profile;
    wick_profile_free(profile);
    return NULL;
}
