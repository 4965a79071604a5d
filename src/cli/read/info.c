/* info.c: `wick info`. */
#include "report/info.h"
#include "cli/read/inputs.h"

static int print(const struct report *report, bool as_json, struct wick_error *err)
{
    json_t *info;
    int status = info_gather(report, &info, err);
    if (status != WICK_OK)
        return status;
    if (as_json)
        return report_json_print(info, stdout, err);
    status = info_print(info, stdout, err);
    json_decref(info);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct report report;
    struct wick_error err;
    int status = cli_load(&report, arguments, 0);
    if (status == EXIT_SUCCESS &&
        print(&report, arguments_flag(arguments, &option_json), &err) != WICK_OK)
        status = cli_fail(&err);
    report_free(&report);
    return status;
}

const struct command command_info = {
    .name = "info",
    .summary = "describe a profile: its time, types, labels and binaries",
    .operands = "[INPUT...]",
    .description = "Shows when a profile was recorded, and what it offers to --type, --label and "
                   "--by. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick info", "the newest run"},
            {"wick info --json cpu.pb.gz | jq -r '.mappings[0].build_id'",
             "the build that a profile is from"},
            {0},
        },
    .run = run,
};
