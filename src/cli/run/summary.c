#include "cli/run/summary.h"

#include "arena/custom.h"
#include "cli/command.h"
#include "cli/run/summary_results.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
    ANSWER_MS = 10000,  /* A live agent answers well within this. */
    PATIENCE_MS = 3000, /* How long the user waits without being told why. */
};

static void note_file(struct results *results, const struct agent_report *report)
{
    size_t place = (size_t)report->number;
    const struct kind *kind = kinds[place];
    if (!report->text[0]) {
        results->has_nothing_to_write = true;
        return;
    }
    if (kind == &kind_custom) {
        char name[CUSTOM_NAME_BYTES];
        const char *file = basename(report->text);
        snprintf(name, sizeof name, "%.*s", (int)strcspn(file, "-"), file);
        kind = custom_lookup_kind(name);
        if (!kind || results->n_customs == MAX_CUSTOM_KINDS)
            return;
        place = MAX_KINDS + results->n_customs++;
    }
    results->kinds[place] = kind;
    memcpy(results->paths[place], report->text, PATH_MAX);
}

static void print_report(const struct summary *summary, pid_t agent, struct results *results,
                         const struct agent_report *report)
{
    if (report->news == AGENT_FAILED)
        cli_note("the %s profile is lost: %s", kinds[report->number]->name, report->text);
    if (report->news == AGENT_HELD && !results->has_held_files)
        cli_note("%s. The agent holds the profiles, and tries again for %d minutes", report->text,
                 AGENT_RETRY_MINUTES);
    results->has_held_files |= report->news == AGENT_HELD;
    results->saw_death |= report->news == AGENT_SAW_DEATH;
    if (report->news == AGENT_LOGGED)
        cli_note("%s", report->text);
    if (summary->quiet)
        return;
    if (report->news == AGENT_FINISHING) {
        results->is_finishing = true;
        results->is_divided = report->number >= 0;
        results->n_windows = report->number;
    }
    if (report->news == AGENT_WROTE)
        note_file(results, report);
    if (report->news == AGENT_CONTINUES) {
        cli_note("%" PRId64 " process%s still running, so profiling goes on", report->number,
                 report->number == 1 ? " is" : "es are");
        cli_note("the %sprofile will be in %s when %s, or after: kill %d",
                 summary->plan->schedule.every_ns > 0 ? "last " : "", summary->directory->path,
                 report->number == 1 ? "it ends" : "they end", agent);
    }
}

bool summary_print(const struct summary *summary, const struct supervisor *supervisor)
{
    const char *folder = summary->directory->path;
    bool heard = false, has_failed = false;
    bool concluded = false;
    int timeout_ms = ANSWER_MS;
    struct agent_report report;
    static struct results results;

    if (WIFSIGNALED(supervisor->status) && !summary->quiet)
        cli_note("the command was ended by signal %d (%s)", WTERMSIG(supervisor->status),
                 strsignal(WTERMSIG(supervisor->status)));
    for (;;) {
        const enum report_result result = supervisor_next_report(supervisor, timeout_ms, &report);
        if (result == REPORT_RECEIVED) {
            print_report(summary, supervisor->agent_pid, &results, &report);
            if (report.news == AGENT_LOGGED)
                continue;
            heard = true;
            has_failed |= report.news == AGENT_FAILED;
            concluded |= report.news == AGENT_FINISHING || report.news == AGENT_CONTINUES;
            timeout_ms = timeout_ms < 0 ? timeout_ms : PATIENCE_MS;
        } else if (result == REPORT_LATE && heard) {
            if (!summary->quiet)
                cli_note("%s; Ctrl-C leaves that to the background",
                         results.is_finishing ? "sending the last profiles"
                                              : "finding the names of functions");
            timeout_ms = -1;
        } else if (result == REPORT_END) {
            summary_print_results(summary, supervisor, &results);
            if (!concluded)
                cli_note("the agent was killed, so %s has only the profiles that it had written by "
                         "then; the command was unaffected",
                         folder);
            return concluded && !has_failed;
        } else if (result == REPORT_STOPPED) {
            cli_note("the agent is stopped; it will write the profile to %s after: kill -CONT %d",
                     folder, supervisor->agent_pid);
            return true;
        } else {
            cli_note("the agent (pid %d) is %s; it will write the profile to %s",
                     supervisor->agent_pid, heard ? "still busy" : "not answering", folder);
            return true;
        }
    }
}
