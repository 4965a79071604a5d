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

/* A forked child has its parent's arena until it has said hello. */
static bool maps_arena(pid_t pid, const struct settings *settings)
{
    struct arena_search search = {0};
    settings_name_arena(settings, search.name);
    maps_visit(pid, find_arena, &search);
    return search.is_found;
}

static bool belongs(pid_t pid, const struct settings *settings, const char *text, char *environment)
{
    if (pid == getpid() || (kill(pid, 0) != 0 && errno == ESRCH))
        return false;
    if (procfs_status_number(pid, "Tgid") != pid || (uint64_t)pid == settings->starter_pid)
        return false;
    /* Where a probe started the agent, /proc does not show the settings in its forks. */
    if (settings->starter_pid != 0 && maps_arena(pid, settings))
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
    snprintf(text, sizeof text, ":%" PRIu64 ":%" PRIu64 ":", settings->socket_id, settings->token);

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
