#include "cli/upload/push_drain.h"

#include "base/file_time.h"
#include "cli/command.h"
#include "store/log.h"
#include "upload/queue.h"
#include "upload/sender.h"
#include "upload/spool/path.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

/* Enough for a queue to get past an upload that always fails. */
enum { MAX_FAILED_ROUNDS = 6, MAX_SHUT_OUT_ROUNDS = 3 };

static int drain_folder(const struct destination *destination, const char *path,
                        struct delivery_status *sum, struct wick_error *err)
{
    struct queue *queue;
    const int status = queue_open(destination, path, INT64_MAX, false, &queue, err);
    if (status != WICK_OK)
        return status;
    for (unsigned n_failures = 0;;) {
        const struct round round = queue_make_round(queue);
        n_failures = round.made_progress ? 1 : n_failures + 1;
        if (!round.is_blocked ||
            n_failures >= (round.is_shut_out ? MAX_SHUT_OUT_ROUNDS : MAX_FAILED_ROUNDS) ||
            !upload_pause(n_failures, round.retry_after_ns))
            break;
    }
    const struct delivery_status own = queue_get_status(queue);
    sum->n_delivered += own.n_delivered;
    sum->n_dropped += own.n_dropped;
    sum->n_waiting += own.n_waiting;
    queue_close(queue);
    return WICK_OK;
}

static int drain_root(const char *root, const struct destination *destination, const char *service,
                      struct delivery_status *sum, struct wick_error *err)
{
    char wanted[PATH_MAX];
    DIR *const folder = spool_folder(wanted, root, destination, service) ? opendir(root) : NULL;
    if (!folder)
        return wick_fail_errno(err, "cannot read the spool %.500s", root);
    const char *const prefix = strrchr(wanted, '/') + 1;
    int status = WICK_OK;
    for (const struct dirent *entry; status == WICK_OK && (entry = readdir(folder));) {
        char path[PATH_MAX];
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            snprintf(path, sizeof path, "%s/%s", root, entry->d_name) < PATH_MAX)
            status = drain_folder(destination, path, sum, err);
    }
    closedir(folder);
    return status;
}

int push_drain(const struct delivery_plan *plan, const char *service)
{
    char own[PATH_MAX];
    const char *const root = plan->spool ?: spool_default_root(own) ? own : RUNS_FOLDER "/.spool";
    int exit_status = EXIT_SUCCESS;
    vec_for_each (destination, &plan->destinations) {
        struct delivery_status sum = {0};
        struct wick_error err;
        if (drain_root(root, destination, service, &sum, &err) != WICK_OK)
            return cli_fail(&err);
        log_flush();
        if (sum.n_delivered + sum.n_dropped + sum.n_waiting == 0)
            printf("%s: nothing waits for this address, tenant and user\n",
                   destination->exporter->name);
        else
            printf("%s: %" PRIu64 " arrived, %" PRIu64 " dropped, %" PRIu64 " still waiting\n",
                   destination->exporter->name, sum.n_delivered, sum.n_dropped, sum.n_waiting);
        if (sum.n_dropped + sum.n_waiting > 0)
            exit_status = EXIT_FAILURE;
    }
    return exit_status;
}
