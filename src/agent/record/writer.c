#include "agent/record/writer.h"

#include "agent/plan.h"
#include "agent/record/relabel.h"
#include "collect/caveats.h"
#include "store/log.h"

#include <inttypes.h>

int store_write(struct store *store, const char *kind, struct wick_profile *profile,
                char path[static PATH_MAX], struct wick_error *err)
{
    const struct delivery_plan *plan = &store->parts->plan->delivery;
    if (store->parts->plan->names_service)
        caveat_add(profile, COMMENT_SERVICE "%s", plan->service);
    const bool has_labels = plan->labels.count > 0 && profile;
    struct wick_profile *const labelled =
        has_labels ? relabel(profile, plan->labels.items, plan->labels.count) : NULL;
    const int status =
        directory_write(store->parts->directory, kind, has_labels ? labelled : profile, path, err);
    wick_profile_free(labelled);
    ++*(status == WICK_OK ? &store->n_files : &store->n_failed_files);
    return status;
}

void store_log_failure(struct store *store, const struct wick_error *err)
{
    if (store->n_failed_in_outage++ == 0)
        log_line("%s. Profiling goes on, and files are lost until then", err->message);
}

void store_end_round(struct store *store)
{
    retention_wake(store->parts->retention);
    if (store->n_failed_in_outage > 0 && store->n_failed_files == store->n_failed_before_round &&
        store->n_files > store->n_files_before_round) {
        log_line("profiles are being written again; files lost: %" PRIu64,
                 store->n_failed_in_outage);
        store->n_failed_in_outage = 0;
    }
    store->n_failed_before_round = store->n_failed_files;
    store->n_files_before_round = store->n_files;
}
