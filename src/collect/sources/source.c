#include "collect/sources/source.h"

#include "base/clock.h"
#include "collect/title.h"

extern const struct source source_probe, source_outside, source_threads, source_resident;

/* The threads come last, since a running one is shown with its CPU samples. */
const struct source *const sources[] = {&source_probe, &source_outside, &source_resident,
                                        &source_threads, NULL};

double sources_drain(struct collector *collector)
{
    double fullest = 0;
    collector->n_rounds++;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    vec_for_each (process, &collector->processes) { /* First, so that the samples cover it. */
        process_cpu_ns(*process);
        title_update(*process, now_ns);
    }
    for (const struct source *const *source = sources; *source; source++) {
        const double fullness = (*source)->drain ? (*source)->drain(collector) : 0;
        fullest = fullness > fullest ? fullness : fullest;
    }
    vec_for_each (code, &collector->generated)
        if (*code)
            generated_code_end_pass(*code);
    return fullest;
}
