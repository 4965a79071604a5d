#include "collect/sources/probe/span_profile.h"

#include "base/error.h"
#include "collect/sources/probe/span_stack.h"

/* No honest total comes near it. */
#define MAX_VALUE (UINT64_C(1) << 60)

struct take *span_profile_read(struct process *process, const void *payload, size_t size,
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
        struct sample sample = process_sample(process, &kind_spans);
        sample.values[0] = (int64_t)row.count;
        sample.values[1] = (int64_t)row.self_ns;
        if (row.count < MAX_VALUE && row.self_ns < MAX_VALUE)
            span_stack_add_sample(process,
                                  &(struct span_key){.path = row.path, .labels = row.labels},
                                  sample, stack_table_sink(&table));
    }
    struct take *const take = take_new(process->collector, &kind_spans, window.start_ns,
                                       window.duration_ns > 0 ? window.duration_ns : 0);
    if (take)
        take_add_table(take, process->collector, &table);
    else
        error_set(err, WICK_ERR_MEMORY, "out of memory for a span profile");
    stack_table_free(&table);
    return take;
}
