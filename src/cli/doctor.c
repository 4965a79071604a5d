/* doctor.c: `wick doctor`. */
#include "base/terminal.h"
#include "base/text.h"
#include "cli/command.h"
#include "doctor/checkup.h"
#include "input/live.h"
#include "report/json.h"

#include <signal.h>

static const struct command_option option_findings_json = {
    .name = "json",
    .help = "print the findings as JSON",
};

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [CHECKUP_OK] = {"ok", STYLE_GREEN},
    [CHECKUP_LIMIT] = {"limit", STYLE_YELLOW},
    [CHECKUP_FAILURE] = {"failure", STYLE_RED},
};

static void print_findings(const char *title, const struct checkup *checkup)
{
    enum { VERDICT_WIDTH = 8, CHECK_WIDTH = 15, INDENT = 2 + VERDICT_WIDTH + CHECK_WIDTH };
    static const char lead[] = "Fix: ";
    const struct terminal terminal = terminal_of(stdout);
    const char *const plain = terminal_style(terminal, STYLE_PLAIN);

    fputs(terminal_style(terminal, STYLE_BOLD), stdout);
    text_print(stdout, title);
    puts(plain);
    vec_for_each (finding, &checkup->findings) {
        printf("  %s%-*s%s%-*s", terminal_style(terminal, verdicts[finding->verdict].style),
               VERDICT_WIDTH, verdicts[finding->verdict].name, plain, CHECK_WIDTH, finding->check);
        text_print_wrapped(stdout, finding->text, INDENT, terminal.width);
        if (!finding->cure)
            continue;
        printf("%*s%s", INDENT, "", lead);
        text_print_wrapped(stdout, finding->cure, INDENT + strlen(lead), terminal.width);
    }
    putchar('\n');
}

static json_t *findings_json(const struct checkup *checkup)
{
    json_t *findings = json_array();
    vec_for_each (finding, &checkup->findings)
        findings = report_json_append(findings, json_pack("{ss ss so ss?}", "check", finding->check,
                                                          "status", verdicts[finding->verdict].name,
                                                          "text", report_json_text(finding->text),
                                                          "fix", finding->cure));
    return findings;
}

static bool is_profiled(pid_t pid)
{
    byte_vec answer = {0};
    struct wick_error err;
    const struct live_request request = {.pid = pid, .command = REQUEST_STATUS};
    const int status = live_ask(&request, NULL, &answer, &err);
    vec_free(&answer);
    return status == WICK_OK;
}

static int report(const struct arguments *arguments, const struct checkup *machine,
                  const struct checkup *program)
{
    struct wick_error err;
    if (machine->lacks_memory || program->lacks_memory) {
        error_set(&err, WICK_ERR_MEMORY, "out of memory");
        return cli_fail(&err);
    }
    const bool works =
        checkup_count(machine, CHECKUP_FAILURE) + checkup_count(program, CHECKUP_FAILURE) == 0;
    const size_t n_limits =
        checkup_count(machine, CHECKUP_LIMIT) + checkup_count(program, CHECKUP_LIMIT);

    if (arguments_flag(arguments, &option_findings_json)) {
        json_t *const document =
            json_pack("{ss sb so so}", "version", WICK_VERSION, "works", works, "machine",
                      findings_json(machine), "program", findings_json(program));
        if (report_json_print(document, stdout, &err) != WICK_OK)
            return cli_fail(&err);
    } else {
        print_findings("This machine", machine);
        if (arguments->n_operands > 0)
            print_findings(arguments->operands[0], program);
        if (works && n_limits > 0)
            printf("Profiling works, with %zu limit%s.\n", n_limits, n_limits == 1 ? "" : "s");
        else
            puts(works ? "Profiling works." : "Profiling cannot work until each failure is fixed.");
    }
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct arguments *arguments)
{
    if (checkup_trial_work())
        return EXIT_SUCCESS;
    if (arguments->n_operands > 1)
        return cli_usage_error(&command_doctor, "name one program or pid, without its arguments");
    signal(SIGCHLD, SIG_DFL); /* The checks need their children's statuses. */

    struct checkup machine = {0}, program = {0};
    checkup_machine(&machine, getenv("WICK_DOCTOR_ROOT") ?: "");
    checkup_trial(&machine);
    pid_t pid;
    if (arguments->n_operands > 0 && live_parse_pid(arguments->operands[0], &pid))
        checkup_process(&program, pid, is_profiled(pid));
    else if (arguments->n_operands > 0)
        checkup_program(&program, arguments->operands[0]);

    const int status = report(arguments, &machine, &program);
    checkup_free(&machine);
    checkup_free(&program);
    return status;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "say what works here and for a program, and how to fix the rest",
    .operands = "[PROGRAM | PID]",
    .description = "Checks this machine, and profiles a short trial. A program is examined, and "
                   "not run. Each finding is ok, a limit or a failure. The exit status is 1 only "
                   "if profiling cannot work.",
    .options = (const struct command_option *const[]){&option_findings_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick doctor", "this machine, as this user"},
            {"wick doctor ./server",
             "also whether that program will have names, stacks and a heap"},
            {"wick doctor 1234", "the same for a running process"},
            {0},
        },
    .run = run,
};
