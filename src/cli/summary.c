#include "cli/summary.h"

#include "base/units.h"
#include "cli/command.h"
#include "input/input.h"
#include "report/top.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
    TOP_ROWS = 5,
    ANSWER_MS = 10000,  /* A live agent answers well within this. */
    PATIENCE_MS = 3000, /* How long the user waits without being told why. */
    FEW_SAMPLES = 20,
};

static void print_too_short(const struct summary *summary, const struct supervisor *supervisor)
{
    const int64_t period_ns = (int64_t)summary->plan->settings.cpu_period_ns;
    cli_note("no samples: the command used %s of CPU, and wick takes one every %s of it. Give it "
             "more work%s.",
             units_format(supervisor->kernel_cpu_ns, "nanoseconds").text,
             units_format(period_ns, "nanoseconds").text,
             summary->plan->hz < MAX_HZ ? ", or raise the rate with --hz 10000" : "");
}

static void print_cpu(const struct summary *summary, const struct supervisor *supervisor,
                      const struct top *top)
{
    const int64_t period_ns = (int64_t)summary->plan->settings.cpu_period_ns;
    const int64_t samples = top->total / period_ns;

    if (samples > 0) {
        cli_note("%s of CPU in %s, from %s sample%s at %.0f Hz%s",
                 units_format(top->total, top->unit).text,
                 units_format(top->duration_ns, "nanoseconds").text,
                 units_format(samples, "count").text, samples == 1 ? "" : "s",
                 1e9 / (double)period_ns,
                 samples < FEW_SAMPLES ? " (too few to trust: run longer, or raise --hz)" : "");
        top_print_summary(top, TOP_ROWS, stderr);
    } else if (top->comments.entries.count == 0 && summary->command_is_probed) {
        print_too_short(summary, supervisor);
    }
    vec_for_each (comment, &top->comments.entries)
        cli_note("%s", comment->bytes);
}

/* Quotes the folder, so that the line can be pasted into a shell. */
static void print_next_with(const char *folder)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    static const char quoted_quote[] = "'\\''";
    char word[PATH_MAX * sizeof quoted_quote];
    char *end = word;
    for (const char *at = folder; *at; at++)
        end = *at == '\'' ? stpcpy(end, quoted_quote) : mempcpy(end, at, 1);
    *end = '\0';
    const char *quote = folder[strspn(folder, plain)] ? "'" : "";
    cli_note("next: wick top %s%s%s%s", quote, *folder == '-' ? "./" : "", word, quote);
}

static void print_profile(const struct summary *summary, const struct supervisor *supervisor,
                          const struct agent_report *report)
{
    struct wick_profile *profile;
    struct top top = {0};
    struct wick_error err;

    if (source_read(report->text, &profile, &err) != WICK_OK ||
        top_add(&top, profile, NULL, &err) != WICK_OK)
        cli_fail(&err);
    else if (kinds[report->number] == &kind_cpu)
        print_cpu(summary, supervisor, &top);
    if (top.total > 0) {
        cli_note("wrote %s", report->text);
        if (summary->directory_was_named)
            print_next_with(summary->directory->path);
        else
            cli_note("next: wick top");
    }
    top_free(&top);
    wick_profile_free(profile);
}

static void print_report(const struct summary *summary, const struct supervisor *supervisor,
                         const struct agent_report *report)
{
    if (report->news == AGENT_FAILED)
        cli_note("the %s profile is lost: %s", kinds[report->number]->name, report->text);
    if (summary->quiet)
        return;
    if (report->news == AGENT_WROTE)
        print_profile(summary, supervisor, report);
    if (report->news == AGENT_CONTINUES) {
        cli_note("%" PRId64 " process%s still running, so profiling goes on", report->number,
                 report->number == 1 ? " is" : "es are");
        cli_note("the profile will be in %s when %s, or after: kill %" PRIu64,
                 summary->directory->path, report->number == 1 ? "it ends" : "they end",
                 summary->plan->settings.agent_pid);
    }
}

void summary_print(const struct summary *summary, const struct supervisor *supervisor)
{
    const char *folder = summary->directory->path;
    bool heard = false;
    bool concluded = false;
    int timeout_ms = ANSWER_MS;
    struct agent_report report;

    if (WIFSIGNALED(supervisor->status) && !summary->quiet)
        cli_note("the command was ended by signal %d (%s)", WTERMSIG(supervisor->status),
                 strsignal(WTERMSIG(supervisor->status)));
    for (;;) {
        const enum report_result result = supervisor_next_report(supervisor, timeout_ms, &report);
        if (result == REPORT_RECEIVED) {
            print_report(summary, supervisor, &report);
            heard = true;
            concluded |= report.news != AGENT_WRITING;
            timeout_ms = timeout_ms < 0 ? timeout_ms : PATIENCE_MS;
        } else if (result == REPORT_LATE && heard) {
            if (!summary->quiet)
                cli_note("finding the names of functions; Ctrl-C leaves that to the background");
            timeout_ms = -1;
        } else if (result == REPORT_END) {
            if (!concluded)
                cli_note(
                    "the agent was killed, so there is no profile; the command was unaffected");
            return;
        } else {
            cli_note("the agent (pid %" PRIu64 ") is %s; it will write the profile to %s",
                     summary->plan->settings.agent_pid, heard ? "still busy" : "not answering",
                     folder);
            return;
        }
    }
}
