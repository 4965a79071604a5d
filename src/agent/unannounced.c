#include "agent/unannounced.h"

#include "proc/maps.h"
#include "proc/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECENT_PIDS = 512, ENVIRONMENT_BYTES = 256 * 1024, EXEC_WAITS = 50, MAX_ROUNDS = 8 };

/* The last field of /proc/loadavg. */
static pid_t newest_pid(void)
{
    char line[128] = "";
    FILE *const file = fopen("/proc/loadavg", "re");
    if (!file)
        return 0;
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ' ') : NULL;
    fclose(file);
    return field ? (pid_t)strtol(field, NULL, 10) : 0;
}

/* In the middle of exec, a process has memory but not yet arguments or an environment. */
static bool is_in_exec(pid_t pid)
{
    char first[2];
    return procfs_read(pid, "cmdline", first, sizeof first) == 0 &&
           procfs_status_number(pid, "VmSize") >= 0;
}

struct arena_search {
    char name[SETTINGS_ARENA_NAME_BYTES];
    bool is_found;
};

static bool find_arena(const struct mapping *mapping, void *context)
{
    struct arena_search *const search = context;
    search->is_found = strstr(mapping->path, search->name);
    return !search->is_found;
}

bool unannounced_maps_arena(pid_t pid, const struct settings *settings)
{
    struct arena_search search = {0};
    settings_name_arena(settings, search.name);
    maps_visit(pid, find_arena, &search);
    return search.is_found;
}

static void name_tree(const struct settings *settings, char text[SETTINGS_TEXT_BYTES])
{
    snprintf(text, SETTINGS_TEXT_BYTES, ":%" PRIu64 ":%" PRIu64 ":", settings->socket_id,
             settings->token);
}

bool unannounced_is_left_out(pid_t pid, const struct settings *settings)
{
    static const char variable[] = "\0" SETTINGS_VARIABLE "=";
    char text[SETTINGS_TEXT_BYTES];
    char *const environment = calloc(1, ENVIRONMENT_BYTES);
    const ssize_t size =
        environment ? procfs_read(pid, "environ", environment + 1, ENVIRONMENT_BYTES - 1) : 0;
    const char *value =
        size > 0 ? memmem(environment, (size_t)size + 1, variable, sizeof variable - 1) : NULL;
    name_tree(settings, text);
    const bool is_left_out = value && !strstr(value + 1, text);
    free(environment);
    return is_left_out;
}

static bool belongs(pid_t pid, const struct settings *settings, const char *text, char *environment)
{
    if (pid == getpid() || (kill(pid, 0) != 0 && errno == ESRCH))
        return false;
    if (procfs_status_number(pid, "Tgid") != pid || (uint64_t)pid == settings->starter_pid)
        return false;
    /* Where a probe started the agent, /proc does not show the settings in its forks. */
    if (settings->starter_pid != 0 && unannounced_maps_arena(pid, settings))
        return true;
    for (int i = 0; i < EXEC_WAITS && is_in_exec(pid); i++)
        usleep(1000);
    const ssize_t size = procfs_read(pid, "environ", environment, ENVIRONMENT_BYTES);
    return size > 0 && memmem(environment, (size_t)size, text, strlen(text));
}

void unannounced_find(const struct settings *settings, void (*found)(pid_t pid, void *context),
                      void *context)
{
    char text[SETTINGS_TEXT_BYTES];
    char *const environment = malloc(ENVIRONMENT_BYTES);
    name_tree(settings, text);

    pid_t newest = newest_pid();
    pid_t next = newest > RECENT_PIDS ? newest - RECENT_PIDS : 1;
    if (next < getpid() && getpid() <= newest)
        next = getpid();
    /* One may fork again and exit while we look. */
    for (int round = 0; environment && round < MAX_ROUNDS && next <= newest; round++) {
        for (; next <= newest; next++)
            if (belongs(next, settings, text, environment))
                found(next, context);
        newest = newest_pid();
    }
    free(environment);
}
