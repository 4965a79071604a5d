#include "sql/process_dump.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define MESSAGE_PREFIX "wick: "

enum { POLL_MS = 50, CHUNK_BYTES = 65536 };

/* Looks where the probe does, unless this program is the command. */
static const char *find_command(char path[static PATH_MAX])
{
    static const char *const relatives[] = {WICK_BIN_FROM_LIB "wick", "../bin/wick",
                                            "../../bin/wick"};
    if (dlsym(RTLD_DEFAULT, "wick_command_marker"))
        return "/proc/self/exe";
    const char *const chosen = secure_getenv("WICK_COMMAND");
    if (chosen && snprintf(path, PATH_MAX, "%.*s", (int)strcspn(chosen, "\r"), chosen) > 0)
        return path;
    Dl_info library;
    char file[PATH_MAX];
    const bool is_known = dladdr(relatives, &library) && realpath(library.dli_fname, file);
    const char *const slash = is_known ? strrchr(file, '/') : NULL;
    for (size_t i = 0; slash && i < ARRAY_COUNT(relatives); i++) {
        snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - file), file, relatives[i]);
        if (access(path, X_OK) == 0)
            return path;
    }
    return "wick";
}

static int start_command(pid_t pid, int output, pid_t *child, struct wick_error *err)
{
    char path[PATH_MAX], number[16];
    snprintf(number, sizeof number, "%d", pid);
    const char *const command = find_command(path);
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return wick_fail_memory(err);
    const int error =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)
            ?: posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO)
            ?: posix_spawnp(child, command, &actions, NULL,
                            (char *[]){"wick", "threads", "--json", number, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error == 0 ? WICK_OK
                      : wick_fail_errno(err, "cannot run %s; put wick in PATH, or set WICK_COMMAND",
                                        command);
}

/* A fork in another thread may hold the pipe open, so the end of the report counts as the end. */
static int read_output(int fd, const struct sql_statement *statement, byte_vec *output,
                       struct wick_error *err)
{
    while (output->count < 2 || memcmp(output->items + output->count - 2, "}\n", 2) != 0) {
        if (sql_statement_is_interrupted(statement))
            return wick_fail(err, WICK_ERR_SYSTEM, "interrupted");
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, POLL_MS) != 1)
            continue;
        if (output->count > WICK_PROFILE_MAX_BYTES || !vec_reserve(output, CHUNK_BYTES))
            return wick_fail_memory(err);
        const ssize_t size = read(fd, output->items + output->count, CHUNK_BYTES);
        if (size == 0)
            break;
        if (size < 0 && errno != EINTR)
            return wick_fail_errno(err, "cannot read from wick threads");
        output->count += size > 0 ? (size_t)size : 0;
    }
    return vec_push(output, '\0') ? WICK_OK : wick_fail_memory(err);
}

static int run_command(pid_t pid, const struct sql_statement *statement, byte_vec *output,
                       struct wick_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return wick_fail_errno(err, "cannot make a pipe");
    pid_t child = 0;
    int status = start_command(pid, ends[1], &child, err);
    close(ends[1]);
    if (status == WICK_OK) {
        status = read_output(ends[0], statement, output, err);
        if (status != WICK_OK && waitpid(child, NULL, WNOHANG) == 0)
            kill(child, SIGKILL);
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(ends[0]);
    return status;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static int64_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static wick_id add_frame(struct wick_profile *profile, const json_t *frame)
{
    const struct wick_function function = {.name = text_in(frame, "function"),
                                           .filename = text_in(frame, "file")};
    const struct wick_line line = {wick_profile_add_function(profile, &function),
                                   number_in(frame, "line"), 0};
    const struct wick_mapping binary = {.filename = text_in(frame, "binary")};
    const struct wick_location location = {.mapping = wick_profile_add_mapping(profile, &binary),
                                           .address = strtoull(text_in(frame, "address"), NULL, 16),
                                           .lines = &line,
                                           .n_lines = 1};
    return wick_profile_add_location(profile, &location);
}

/* Returns false if memory ran out. */
static bool add_thread(struct wick_profile *profile, struct wick_sample sample, pid_t pid,
                       const json_t *group, const json_t *thread)
{
    const json_t *const wait = json_object_get(group, "wait");
    const char *const lock = *text_in(wait, "variable") ? "variable" : "address";
    const struct wick_label known[] = {
        {.key = "tid", .number = number_in(thread, "tid")},
        {.key = "pid", .number = pid},
        {.key = "state", .text = text_in(group, "state")},
        {.key = "syscall", .text = text_in(group, "syscall")},
        {.key = "thread", .text = text_in(thread, "name")},
        {.key = "lock", .text = text_in(wait, lock)},
        {.key = "waits_for", .text = "", .number = number_in(wait, "owner")},
        {.key = "state_ns", .text = "", .number = number_in(thread, "state_ns")},
    };
    VEC(struct wick_label) labels = {0};
    bool has_room = true;
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (known[i].number != 0 || (known[i].text && *known[i].text))
            has_room &= vec_push(&labels, known[i]);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(thread, "labels"), key, value) has_room &=
        vec_push(&labels, ((struct wick_label){.key = key, .text = json_string_value(value)}));
    sample.labels = labels.items;
    sample.n_labels = labels.count;
    wick_profile_append_sample(profile, &sample);
    vec_free(&labels);
    return has_room;
}

static bool add_group(struct wick_profile *profile, pid_t pid, const json_t *group)
{
    static const int64_t one = 1;
    VEC(wick_id) stack = {0};
    bool has_room = true;
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(group, "frames"), i, item) has_room &=
        vec_push(&stack, add_frame(profile, item));
    if (*text_in(group, "problem")) {
        char note[256];
        snprintf(note, sizeof note, "[%s]", text_in(group, "problem"));
        has_room &= vec_push(&stack, wick_profile_add_frame(profile, note));
    } else if (json_is_true(json_object_get(group, "truncated"))) {
        has_room &= vec_push(&stack, wick_profile_add_frame(profile, "[truncated]"));
    }
    const struct wick_sample sample = {stack.items, stack.count, &one, 1, NULL, 0};
    json_array_foreach(json_object_get(group, "threads"), i, item) has_room &=
        add_thread(profile, sample, pid, group, item);
    vec_free(&stack);
    return has_room;
}

static int read_report(const char *output, pid_t pid, struct wick_profile **profile,
                       struct wick_error *err)
{
    /* The loader may have printed warnings first. */
    const char *const start = *output == '{' ? output : strstr(output, "\n{");
    json_t *const report = start ? json_loads(start, 0, NULL) : NULL;
    if (!report) {
        const char *message = strstr(output, MESSAGE_PREFIX);
        message = message ? message + strlen(MESSAGE_PREFIX) : "wick threads gave no report";
        return wick_fail(err, WICK_ERR_SYSTEM, "%.*s", (int)strcspn(message, "\n"), message);
    }
    *profile = wick_profile_new();
    wick_profile_add_sample_type(*profile, "threads", "count");
    bool has_room = true;
    size_t i;
    json_t *group;
    json_array_foreach(json_object_get(report, "groups"), i, group) has_room &=
        add_group(*profile, pid, group);
    json_decref(report);
    return has_room ? wick_profile_validate(*profile, err) : wick_fail_memory(err);
}

int process_dump(pid_t pid, const struct sql_statement *statement, struct wick_profile **profile,
                 struct wick_error *err)
{
    byte_vec output = {0};
    const int status = run_command(pid, statement, &output, err)
                           ?: read_report((const char *)output.items, pid, profile, err);
    vec_free(&output);
    return status;
}
