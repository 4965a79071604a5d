#include "cli/live/ctl_status.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <pwd.h>

enum { MAX_SHOWN_PROCESSES = 10 };

bool ctl_read_request(const struct arguments *arguments, const struct command_option *duration,
                      struct live_request *request)
{
    const char *const text = arguments_text(arguments, duration);
    if (!live_parse_pid(arguments->operands[0], &request->pid))
        cli_usage_error(arguments->command, "'%s' is not a process id", arguments->operands[0]);
    else if (text && !live_parse_duration(text, &request->duration_ns))
        cli_usage_error(arguments->command,
                        "--%s takes a duration such as 30s, above 0 and up to 24h, not '%s'",
                        duration->name, text);
    else
        return true;
    return false;
}

json_t *ctl_status_parse(const byte_vec *bytes, struct wick_error *err)
{
    json_t *const status = json_loadb((const char *)bytes->items, bytes->count, 0, NULL);
    if (json_is_object(status))
        return status;
    json_decref(status);
    error_set(err, WICK_ERR_FORMAT, "the agent's status is malformed");
    return NULL;
}

const char *ctl_status_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

int64_t ctl_status_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *ctl_status_state(const json_t *status)
{
    if (is_set(status, "triggered"))
        return "triggered";
    return is_set(status, "enabled") ? "enabled" : "disabled";
}

/* As the user would have typed it. */
static struct quantity format_duration(int64_t duration_ns)
{
    static const struct {
        int64_t scale_ns;
        const char *suffix;
    } units[] = {{3600 * NS_PER_SECOND, "h"}, {60 * NS_PER_SECOND, "m"}, {NS_PER_SECOND, "s"}};
    struct quantity duration = units_format(duration_ns, "nanoseconds");
    for (size_t i = ARRAY_COUNT(units); i-- > 0 && duration_ns % units[i].scale_ns == 0;)
        snprintf(duration.text, sizeof duration.text, "%" PRId64 "%s",
                 duration_ns / units[i].scale_ns, units[i].suffix);
    return duration;
}

struct ctl_phrase ctl_status_schedule(const json_t *status)
{
    const int64_t every_ns = ctl_status_number(status, "every_ns");
    const int64_t for_ns = ctl_status_number(status, "for_ns");
    struct ctl_phrase phrase = {"whole run"};
    if (every_ns)
        snprintf(phrase.text, sizeof phrase.text, "%s%severy %s",
                 for_ns ? format_duration(for_ns).text : "", for_ns ? " " : "",
                 format_duration(every_ns).text);
    return phrase;
}

struct ctl_phrase ctl_status_user(const json_t *status)
{
    const uid_t uid = (uid_t)ctl_status_number(status, "uid");
    const struct passwd *user = getpwuid(uid);
    struct ctl_phrase phrase;
    if (user)
        snprintf(phrase.text, sizeof phrase.text, "%s", user->pw_name);
    else
        snprintf(phrase.text, sizeof phrase.text, "%u", uid);
    return phrase;
}

__attribute__((format(printf, 3, 4))) static void print_row(FILE *out, const char *title,
                                                            const char *format, ...)
{
    char line[8192];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    fprintf(out, "%-11s", title);
    text_print(out, line);
    fputc('\n', out);
}

static struct quantity count_of(const json_t *object, const char *key)
{
    return units_format(ctl_status_number(object, key), "count");
}

static void print_schedule(const json_t *status, FILE *out)
{
    const int64_t next_ns = ctl_status_number(status, "next_window_ns");
    const int64_t ends_ns = ctl_status_number(status, "trigger_ends_ns");
    print_row(out, "state", "%s, %s", is_set(status, "enabled") ? "enabled" : "disabled",
              is_set(status, "sampling") ? "sampling now" : "not sampling now");
    print_row(out, "schedule", "%s%s%s%s", ctl_status_schedule(status).text,
              is_set(status, "jitter") ? ", with jitter" : "",
              next_ns ? "; the next window ends at " : "",
              next_ns ? datetime_format(next_ns).text : "");
    if (is_set(status, "triggered"))
        print_row(out, "trigger", "running until %s (%s)", datetime_format(ends_ns).text,
                  ctl_status_text(status, "trigger_reason"));
    fprintf(out, "%-11s", "kinds");
    const json_t *kinds = json_object_get(status, "kinds");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        fputs(i ? ", " : "", out);
        text_print(out, json_string_value(json_array_get(kinds, i)) ?: "");
    }
    fputc('\n', out);
}

static void print_uploads(const json_t *uploads, FILE *out)
{
    for (size_t i = 0; i < json_array_size(uploads); i++) {
        const json_t *upload = json_array_get(uploads, i);
        print_row(out, i ? "" : "uploads",
                  "%s: %s delivered, %s waiting (%s), %s retried, %s dropped",
                  ctl_status_text(upload, "name"), count_of(upload, "delivered").text,
                  count_of(upload, "waiting").text,
                  units_format(ctl_status_number(upload, "waiting_bytes"), "bytes").text,
                  count_of(upload, "retries").text, count_of(upload, "dropped").text);
        if (*ctl_status_text(upload, "last_failure"))
            print_row(out, "", "  last failure: %s", ctl_status_text(upload, "last_failure"));
    }
}

static void print_processes(const json_t *processes, FILE *out)
{
    const size_t count = json_array_size(processes);
    for (size_t i = 0; i < count && i < MAX_SHOWN_PROCESSES; i++) {
        const json_t *process = json_array_get(processes, i);
        print_row(out, i ? "" : "processes", "%" PRId64 " %s", ctl_status_number(process, "pid"),
                  ctl_status_text(process, "name"));
    }
    if (count > MAX_SHOWN_PROCESSES)
        print_row(out, "", "and %zu more; --json lists all", count - MAX_SHOWN_PROCESSES);
}

void ctl_status_print(const json_t *status, FILE *out)
{
    print_row(out, "agent", "%" PRId64 ", run by %s for %s", ctl_status_number(status, "agent"),
              ctl_status_user(status).text,
              units_format(ctl_status_number(status, "age_ns"), "nanoseconds").text);
    if (*ctl_status_text(status, "service"))
        print_row(out, "service", "%s", ctl_status_text(status, "service"));
    print_schedule(status, out);
    print_row(out, "directory", "%s", ctl_status_text(status, "directory"));
    if (*ctl_status_text(status, "listen"))
        print_row(out, "listens", "%s", ctl_status_text(status, "listen"));
    print_row(out, "so far", "windows %s, triggers %s, files %s, failed writes %s",
              count_of(status, "windows").text, count_of(status, "triggers").text,
              count_of(status, "files").text, count_of(status, "failed_files").text);
    print_uploads(json_object_get(status, "uploads"), out);
    print_processes(json_object_get(status, "processes"), out);
}
