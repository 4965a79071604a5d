/* Times a span's beginning and end together, beside clock_gettime. Prints NAME FIGURE UNIT. */
#include <stdio.h>
#include <time.h>
#include <wick/wick.h>

enum {
    ROUNDS = 40,
    TURNS = 10000,
    FRAMES = 16,
    OTHER_FRAMES = 6, /* Three before main, main, `best_ns` and the timed function. */
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void read_clock(const struct wick_span_options *options)
{
    (void)options;
    struct timespec now;
    for (int i = 0; i < TURNS; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

static void make_spans(const struct wick_span_options *options)
{
    for (int i = 0; i < TURNS; i++)
        wick_span_end(wick_span_begin_with("parse_request", options));
}

static void make_requests(const struct wick_span_options *options)
{
    static unsigned serial;
    for (int i = 0; i < TURNS; i++) {
        char id[16];
        snprintf(id, sizeof id, "%x", serial++);
        wick_label_set("request", id);
        wick_span_end(wick_span_begin_with("parse_request", options));
    }
    wick_label_set("request", NULL);
}

static void make_profiles(const struct wick_span_options *options)
{
    (void)options;
    for (int i = 0; i < TURNS; i++)
        wick_span_profile_free(wick_span_profile_new());
}

typedef void work(const struct wick_span_options *options);

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void descend(int depth, work *timed,
                                              const struct wick_span_options *options)
{
    if (depth > 1)
        descend(depth - 1, timed, options);
    else
        timed(options);
    __asm__ volatile(""); /* No tail call. */
}

__attribute__((noinline)) static double best_ns(work *timed,
                                                const struct wick_span_options *options)
{
    double best = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ns();
        descend(FRAMES - OTHER_FRAMES, timed, options);
        const double each = (now_ns() - start) / TURNS;
        best = each < best ? each : best;
    }
    return best;
}

int main(void)
{
    struct wick_span_options names = {.size = sizeof names, .flags = WICK_SPAN_NAMES_ONLY};
    printf("clock %.2f ns\n", best_ns(read_clock, NULL));
    printf("names %.2f ns\n", best_ns(make_spans, &names));
    printf("stack %.2f ns\n", best_ns(make_spans, NULL));

    wick_label_set("route", "/checkout");
    const struct wick_span outer = wick_span_begin("request");
    printf("nested_names %.2f ns\n", best_ns(make_spans, &names));
    printf("nested_stack %.2f ns\n", best_ns(make_spans, NULL));
    wick_span_end(outer);

    printf("new_label %.2f ns\n", best_ns(make_requests, &names));

    names.profile = wick_span_profile_new();
    printf("separate_names %.2f ns\n", best_ns(make_spans, &names));
    wick_span_profile_free(names.profile);
    printf("profile %.2f ns\n", best_ns(make_profiles, NULL));
    return 0;
}
