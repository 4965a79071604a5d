/* sample.h: what every source gives, and every capture takes. */
#ifndef WICK_COLLECT_SAMPLE_H
#define WICK_COLLECT_SAMPLE_H

#include "binaries/frame.h"
#include "collect/kinds/kind.h"
#include "collect/label_table.h"

#include <sys/types.h>

/* Names are the collector's. What it points to lasts only while a sink has it. */
struct sample {
    const struct kind *kind;
    int64_t time_ns;   /* On the monotonic clock; 0 for a sum that was kept elsewhere. */
    int64_t length_ns; /* Of a stretch, which ends at `time_ns`. */
    bool is_in_sum;    /* Its values come again as part of such a sum, so it only tells a time. */
    pid_t pid;
    pid_t tid; /* See `cpu_source` in process.h; or 0. */
    uint32_t process_name, thread_name, title;
    uint32_t tags;                  /* From `collector_tags`, or 0. */
    const struct label_set *labels; /* The program's own, or NULL. */
    const struct frame *frames;     /* Leaf first. */
    size_t n_frames;
    int64_t values[SAMPLE_VALUES];
};

struct sink {
    void (*add)(void *context, const struct sample *sample);
    void *context;
};

static inline void sink_add(struct sink sink, const struct sample *sample)
{
    sink.add(sink.context, sample);
}

#endif
