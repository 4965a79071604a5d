/* live_name.c: the pids, durations and sources of live.h, from text. */
#include "base/datetime.h"
#include "base/error.h"
#include "input/live.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define PREFIX "pid:"

bool live_parse_pid(const char *text, pid_t *pid)
{
    const long number = strtol(text, NULL, 10);
    if (text[strspn(text, "0123456789")] != '\0' || number <= 0 || number > INT_MAX)
        return false;
    *pid = (pid_t)number;
    return true;
}

bool live_parse_duration(const char *text, int64_t *duration_ns)
{
    return duration_parse(text, duration_ns) && *duration_ns > 0 &&
           *duration_ns <= REQUEST_MAX_DURATION_NS;
}

int live_set_kind(struct live_request *request, const char *kind, struct wick_error *err)
{
    if (!memccpy(request->kind, kind, '\0', sizeof request->kind))
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no kind of profile has so long a name");
    return WICK_OK;
}

bool live_is_source(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 && access(name, F_OK) != 0;
}

static bool parse_seconds(const char *text, int64_t *duration_ns)
{
    char duration[40];
    return text[strspn(text, "0123456789.")] == '\0' &&
           snprintf(duration, sizeof duration, "%ss", text) < (int)sizeof duration &&
           live_parse_duration(duration, duration_ns);
}

static int parse_setting(const char *key, const char *value, struct live_request *request,
                         struct wick_error *err)
{
    if (strcmp(key, "kind") == 0)
        return live_set_kind(request, value ?: "", err);
    const bool is_tree = strcmp(key, "tree") == 0;
    if (is_tree || strcmp(key, "totals") == 0) {
        if (value && strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
            return wick_fail(err, WICK_ERR_ARGUMENT, "%s takes 0 or 1, not '%s'", key, value);
        const bool is_on = !value || *value == '1';
        if (is_tree)
            request->flags = is_on ? REQUEST_WHOLE_TREE : 0;
        else
            request->command = is_on ? REQUEST_TOTALS : REQUEST_CAPTURE;
        return WICK_OK;
    }
    const bool is_seconds = strcmp(key, "seconds") == 0;
    if (!is_seconds && strcmp(key, "for") != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is no setting; use seconds, for, kind, tree or totals", key);
    if (value && (is_seconds ? parse_seconds : live_parse_duration)(value, &request->duration_ns))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT, "%s takes %s, above 0 and up to 24 hours, not '%s'",
                     key, is_seconds ? "a number" : "a duration such as 500ms", value ?: "");
}

int live_parse_source(const char *name, const char *kind, struct live_request *request,
                      struct wick_error *err)
{
    *request = (struct live_request){.command = REQUEST_CAPTURE};
    char *const copy = strdup(name + strnlen(name, strlen(PREFIX)));
    if (!copy)
        return wick_fail_memory(err);
    char *rest = copy;
    const char *const pid = strsep(&rest, "?");
    int status = live_set_kind(request, kind, err);
    if (strcmp(pid, "self") == 0)
        request->pid = getpid();
    else if (!live_parse_pid(pid, &request->pid))
        status = wick_fail(err, WICK_ERR_ARGUMENT, "'%s' is not a process id", pid);
    for (char *value; status == WICK_OK && (value = strsep(&rest, "&"));) {
        if (!*value)
            continue;
        const char *const key = strsep(&value, "=");
        status = parse_setting(key, value, request, err);
    }
    free(copy);
    if (status == WICK_OK && request->command == REQUEST_TOTALS && request->duration_ns != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "totals come at once: leave out the duration");
    return status;
}
