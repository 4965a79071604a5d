/* summary_results.h: describes the profiles that a run has written. */
#ifndef WICK_CLI_RUN_SUMMARY_RESULTS_H
#define WICK_CLI_RUN_SUMMARY_RESULTS_H

#include "cli/run/summary.h"
#include "collect/kinds/custom.h"
#include "report/hints.h"

enum { MAX_FILES = MAX_KINDS + MAX_CUSTOM_KINDS };

/* What the agent wrote, by place in the table of kinds; custom ones follow from MAX_KINDS. An
 * empty path means nothing. */
struct results {
    const struct kind *kinds[MAX_FILES];
    char paths[MAX_FILES][PATH_MAX];
    struct top tops[MAX_FILES];
    struct hints cpu_hints;
    size_t n_customs;
    size_t n_peaks, n_highwaters; /* The processes in those profiles. */
    bool has_nothing_to_write;
    bool saw_death, has_held_files;
    bool is_finishing;
    bool is_divided; /* The paths are then those of the last window. */
    int64_t n_windows;
};

void summary_print_results(const struct summary *summary, const struct supervisor *supervisor,
                           struct results *results);

#endif
