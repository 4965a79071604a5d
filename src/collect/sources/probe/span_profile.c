#include "collect/sources/probe/span_profile.h"

#include "base/error.h"
#include "collect/naming.h"
#include "collect/sources/probe/span_stack.h"

/* No honest total comes near it. */
#define MAX_VALUE (UINT64_C(1) << 60)

static void add_to_table(void *table, const struct sample *sample)
{
    stack_table_add(table, sample);
}

static void describe(struct wick_profile *profile, const struct span_window *window)
{
    for (size_t i = 0; i < SAMPLE_VALUES; i++)
        wick_profile_add_sample_type(profile, kind_spans.sample_types[i].type,
                                     kind_spans.sample_types[i].unit);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_TYPE, kind_spans.period_type.type);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, kind_spans.period_type.unit);
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, 1);
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, window->start_ns);
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS,
                            window->duration_ns > 0 ? window->duration_ns : 0);
}

struct wick_profile *span_profile_read(struct process *process, const void *payload, size_t size,
                                       struct wick_error *err)
{
    struct span_window window;
    struct span_row row;
    if (size < sizeof window || (size - sizeof window) % sizeof row != 0) {
        error_set(err, WICK_ERR_FORMAT, "a span profile cannot have %zu bytes", size);
        return NULL;
    }
    memcpy(&window, payload, sizeof window);

    struct stack_table table = {0};
    for (size_t at = sizeof window; at < size; at += sizeof row) {
        memcpy(&row, (const char *)payload + at, sizeof row);
        if (row.count < MAX_VALUE && row.self_ns < MAX_VALUE)
            span_stack_add_sample(process,
                                  &(struct span_key){.path = row.path, .labels = row.labels},
                                  (int64_t[]){(int64_t)row.count, (int64_t)row.self_ns},
                                  (struct sample_sink){add_to_table, &table});
    }
    struct wick_profile *const profile = wick_profile_new();
    describe(profile, &window);
    const bool named =
        profile && naming_add_samples(process->collector, &kind_spans, &table, profile);
    stack_table_free(&table);
    if (named)
        return profile;
    wick_profile_free(profile);
    error_set(err, WICK_ERR_MEMORY, "out of memory for a span profile");
    return NULL;
}
