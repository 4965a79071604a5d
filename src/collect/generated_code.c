#include "collect/generated_code.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Allows for coarse file times, and for the agent hearing of a process late. */
enum { CLOCK_SLACK_SECONDS = 2 };

/* Anyone can write to /tmp, and an earlier process with this pid may have left its map. */
static bool is_its_own(const struct generated_code *code, int fd)
{
    char folder[32];
    struct stat file;
    struct stat process;
    snprintf(folder, sizeof folder, "/proc/%d", code->pid);
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 1 &&
           file.st_mtime >= code->started - CLOCK_SLACK_SECONDS &&
           (file.st_uid == code->user ||
            (stat(folder, &process) == 0 && file.st_uid == process.st_uid));
}

static int open_map(const struct generated_code *code)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-%d.map", code->pid, code->inner_pid);
    int fd = open(path, flags);
    if (fd < 0 && code->pid == code->inner_pid)
        fd = open(strstr(path, "/tmp/"), flags);
    if (fd >= 0 && !is_its_own(code, fd)) {
        close(fd);
        return -1;
    }
    return fd;
}

static uint64_t n_dropped;

uint64_t generated_code_dropped(void)
{
    return n_dropped;
}

static void update(struct generated_code *code)
{
    if (code->fd < 0)
        code->fd = open_map(code);
    if (code->fd >= 0 && !code->current) {
        code->current = perf_map_new();
        code->before_pass = perf_map_new();
    }
    if (code->fd < 0 || !code->current)
        return;
    const uint64_t dropped_before = perf_map_dropped(code->current);
    perf_map_update(code->current, code->fd);
    n_dropped += perf_map_dropped(code->current) - dropped_before;
}

const char *generated_code_name(struct generated_code *code, uint64_t address)
{
    if (!code->in_pass)
        update(code);
    code->in_pass = true;
    if (!code->current || !code->before_pass)
        return NULL;
    const char *before = perf_map_newest(code->before_pass, address);
    const char *now = perf_map_newest(code->current, address);
    return before && now && strcmp(before, now) == 0 ? now : perf_map_only(code->current, address);
}

void generated_code_end_pass(struct generated_code *code)
{
    if (code->in_pass && code->before_pass)
        perf_map_update(code->before_pass, code->fd);
    code->in_pass = false;
}

const char *generated_code_late_name(const struct generated_code *code, uint64_t address)
{
    return code->current ? perf_map_only(code->current, address) : NULL;
}

void generated_code_end_process(struct generated_code *code)
{
    update(code);
    if (code->fd >= 0)
        close(code->fd);
    code->fd = -1;
    if (code->before_pass)
        perf_map_free(code->before_pass);
    code->before_pass = NULL;
}

void generated_code_free(struct generated_code *code)
{
    if (code->current)
        perf_map_free(code->current);
    free(code);
}
