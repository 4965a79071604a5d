/* push.c: `wick push`. */
#include "base/clock.h"
#include "base/file_time.h"
#include "base/text.h"
#include "binaries/symbolize.h"
#include "cli/read/inputs.h"
#include "cli/upload/delivery_options.h"
#include "cli/upload/push_files.h"
#include "input/input.h"
#include "store/log.h"
#include "upload/queue.h"
#include "upload/sender.h"
#include "upload/spool/path.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/param.h>

/* A destination is left alone once this many profiles in a row have used up their attempts. */
enum { MAX_ATTEMPTS = 4, MAX_GIVEN_UP = 2 };
/* Has an exporter go by the sample types, if it can. */
#define UNKNOWN_KIND "profile"
#define MAX_PATIENCE_NS (30 * NS_PER_SECOND)

static const struct command_option option_push_kind = {
    .name = "kind",
    .value = "KIND",
    .help = "the kind of each file, such as cpu or mutex; from a directory, send only that kind "
            "(default: what its name or sample types tell)",
};

static const struct command_option option_now = {
    .name = "now",
    .help = "date each profile so that it ends now, for a server that refuses old ones",
};

static const struct command_option option_drain = {
    .name = "drain",
    .help =
        "send what earlier runs left in the spool for these destinations, in place of any INPUT",
};

struct target {
    struct sender sender;
    size_t n_arrived, n_failed, n_untried;
    unsigned n_given_up;
};

struct push {
    const struct arguments *arguments;
    struct plan plan;
    struct target targets[N_EXPORTERS];
    size_t n_targets;
    size_t n_unreadable;
};

static struct verdict send_patiently(struct target *target, const upload_parts *parts)
{
    uint32_t n_arrived = 0;
    unsigned n_failures = 0;
    for (int64_t since_ns = clock_ns(CLOCK_MONOTONIC);;) {
        const struct verdict verdict = sender_send_part(&target->sender, parts, &n_arrived);
        if (verdict.kind == VERDICT_DELIVERED && n_arrived < parts->count) {
            n_failures = 0;
            since_ns = clock_ns(CLOCK_MONOTONIC);
        } else if (verdict.kind != VERDICT_RETRY) {
            target->n_given_up = 0;
            return verdict;
        } else if (++n_failures == MAX_ATTEMPTS ||
                   clock_ns(CLOCK_MONOTONIC) >= since_ns + MAX_PATIENCE_NS ||
                   !upload_pause(n_failures, verdict.retry_after_ns)) {
            /* The next profile would come sooner than the server asked. */
            target->n_given_up += verdict.retry_after_ns > 0 ? MAX_GIVEN_UP : 1;
            return verdict;
        }
    }
}

static void send_to(struct target *target, const char *title, const struct upload *upload)
{
    const struct exporter *const exporter = target->sender.exporter;
    if (!sender_takes(&target->sender, upload->kind) && strcmp(upload->kind, UNKNOWN_KIND) == 0) {
        cli_note(
            "%s: not sent to %s: neither its name nor its sample types tell its kind; use --kind",
            title, exporter->name);
        target->n_failed++;
        return;
    }
    if (!sender_takes(&target->sender, upload->kind)) {
        cli_note("%s: skipped, since %s has no place for %s profiles", title, exporter->name,
                 upload->kind);
        return;
    }
    if (target->n_given_up >= MAX_GIVEN_UP) {
        target->n_untried++;
        return;
    }
    upload_parts parts = {0};
    struct wick_error err;
    struct verdict verdict = {.kind = VERDICT_REFUSED};
    if (exporter->encode(target->sender.state, upload, &parts, &err) == WICK_OK)
        verdict = send_patiently(target, &parts);
    else
        verdict_append(&verdict, "%s", err.message);
    upload_parts_free(&parts);
    if (verdict.kind == VERDICT_DELIVERED) {
        target->n_arrived++;
        text_print(stdout, title);
        printf(": sent to %s\n", exporter->name);
        fflush(stdout);
        return;
    }
    target->n_failed++;
    cli_note("%s: %s %s: %s", title, verdict.kind == VERDICT_RETRY ? "not sent to" : "refused by",
             exporter->name, verdict.reason);
}

/* The base name of the profile's main executable. */
static const char *program_of(const struct wick_profile *profile)
{
    struct wick_mapping mapping;
    if (!wick_profile_get_mapping(profile, 1, &mapping))
        return NULL;
    const char *const name = basename(mapping.filename);
    return *name && *name != '[' ? name : NULL;
}

static int send_file(struct push *push, struct push_file *file, struct wick_error *err)
{
    if (file->failure) {
        *err = *file->failure;
        return err->code;
    }
    int status = file->profile ? WICK_OK : source_read(file->name, &file->profile, err);
    if (status == WICK_OK && !arguments_flag(push->arguments, &option_no_symbols))
        status = symbolize_profile(&file->profile, NULL, err);
    if (status != WICK_OK)
        return status;
    const struct source_title title = source_title(file->name);
    if (upload_is_empty(file->profile)) {
        cli_note("%s: skipped, since it is empty", title.text);
        return WICK_OK;
    }
    const struct push_kind told = push_file_kind(title.text, file->profile);
    const struct delivery_plan *const plan = &push->plan.delivery;
    const char *const service = arguments_text(push->arguments, &upload_options[UPLOAD_SERVICE]);
    struct upload upload = {
        .kind = arguments_text(push->arguments, &option_push_kind) ?: *told.text ? told.text : UNKNOWN_KIND,
        .profile = file->profile,
        .service = service ? plan->service : program_of(file->profile) ?: plan->service,
        .labels = plan->labels.items,
        .n_labels = plan->labels.count};
    if (arguments_flag(push->arguments, &option_now) ||
        wick_profile_get_number(file->profile, WICK_PROFILE_TIME_NS) <= 0)
        wick_profile_set_number(
            file->profile, WICK_PROFILE_TIME_NS,
            clock_ns(CLOCK_REALTIME) -
                MAX(0, wick_profile_get_number(file->profile, WICK_PROFILE_DURATION_NS)));
    upload_draw_id(&upload);
    for (size_t i = 0; i < push->n_targets; i++)
        send_to(&push->targets[i], title.text, &upload);
    return WICK_OK;
}

static int sum_up(const struct push *push)
{
    bool is_whole = push->n_unreadable == 0;
    for (const struct target *target = push->targets; target < push->targets + push->n_targets;
         target++) {
        const size_t total = target->n_arrived + target->n_failed + target->n_untried;
        printf("%s: %zu of %zu profile%s arrived", target->sender.exporter->name, target->n_arrived,
               total, total == 1 ? "" : "s");
        if (target->n_untried > 0)
            printf("; %zu not tried", target->n_untried);
        putchar('\n');
        is_whole &= target->n_arrived == total;
    }
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int send_files(struct push *push)
{
    struct wick_error err;
    push_file_vec files = {0};
    int status = WICK_OK;
    vec_for_each (destination, &push->plan.delivery.destinations)
        status = status ?: sender_open(&push->targets[push->n_targets++].sender, destination, &err);
    status = status
                 ?: push_files_find(&files, push->arguments->operands,
                                    arguments_text(push->arguments, &option_push_kind), &err);
    for (size_t i = 0; status == WICK_OK && i < files.count; i++) {
        if (send_file(push, &files.items[i], &err) != WICK_OK) {
            cli_fail(&err);
            push->n_unreadable++;
        }
        wick_profile_free(files.items[i].profile);
        files.items[i].profile = NULL;
    }
    const int exit_status = status == WICK_OK ? sum_up(push) : cli_fail(&err);
    push_files_free(&files);
    for (size_t i = 0; i < push->n_targets; i++)
        sender_close(&push->targets[i].sender);
    return exit_status;
}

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

/* Sends what agents have left, by `service`, or by any if that is NULL. Returns the exit status. */
static int drain(const struct delivery_plan *plan, const char *service)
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

static int run(const struct arguments *arguments)
{
    static struct push push;
    push.arguments = arguments;
    const int usage = delivery_options_read(arguments, &push.plan);
    if (usage != 0)
        return usage;
    if (push.plan.delivery.destinations.count == 0)
        return cli_usage_error(&command_push, "say where to, with --pyroscope, --otlp, "
                                              "--cloud-profiler or --instana");
    if (arguments_flag(arguments, &option_drain))
        return arguments->n_operands > 0
                   ? cli_usage_error(&command_push,
                                     "--drain takes no INPUT; name a spool with --spool DIR")
                   : drain(&push.plan.delivery,
                           arguments_text(arguments, &upload_options[UPLOAD_SERVICE]));
    if (arguments->n_operands == 0)
        return cli_usage_error(&command_push, "name the profiles to send, or their directory");
    return send_files(&push);
}

const struct command command_push = {
    .name = "push",
    .summary = "upload profiles to Pyroscope, OTLP, Cloud Profiler or Instana",
    .operands = "INPUT...",
    .description = "Sends each profile on its own, oldest first, and fails if any did not arrive. "
                   "An INPUT is a profile in any format that wick reads, a directory of them, a "
                   "URL, or - for standard input.",
    .options =
        (const struct command_option *const[]){&option_push_kind, &option_now, &option_drain,
                                               &option_no_symbols, DESTINATION_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick push --pyroscope http://localhost:4040 wick-profiles", "the newest run"},
            {"wick push --otlp http://localhost:4318 --service shop cpu.pb.gz", "one file"},
            {"wick push --drain --pyroscope http://localhost:4040", "what an outage left behind"},
            {0},
        },
    .run = run,
};
