#include "symbols/debuginfod.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_WAIT_SECONDS = 10, MAX_WAIT_SECONDS = 86400, PERIOD_SECONDS = 600 };

/* The part of libdebuginfod.so.1's interface that is used, so that building does not need it. */
static struct {
    bool tried;
    void *(*begin)(void);
    void (*set_progressfn)(void *client, int (*progress)(void *client, long done, long total));
    int (*find_debuginfo)(void *client, const unsigned char *id, int id_size, char **path);
    void (*end)(void *client);
} library;

static int64_t period_end_ns;
static int64_t allowance_ns; /* What is left to spend in this period. */
static int64_t deadline_ns;

static bool load_library(void)
{
    if (!library.tried) {
        library.tried = true;
        void *const handle = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
        if (!handle)
            return false;
        library.begin = dlsym(handle, "debuginfod_begin");
        library.set_progressfn = dlsym(handle, "debuginfod_set_progressfn");
        library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
        library.end = dlsym(handle, "debuginfod_end");
    }
    return library.begin && library.set_progressfn && library.find_debuginfo && library.end;
}

static int64_t wait_seconds(void)
{
    const char *const text = getenv("WICK_DEBUGINFOD_SECONDS") ?: "";
    char *end;
    const long seconds = strtol(text, &end, 10);

    if (end == text || *end != '\0' || seconds < 0)
        return DEFAULT_WAIT_SECONDS;
    return seconds < MAX_WAIT_SECONDS ? seconds : MAX_WAIT_SECONDS;
}

/* The library calls this at least once a second while it waits. */
static int is_overdue(void *client, long done, long total)
{
    (void)client;
    (void)done;
    (void)total;
    return clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
}

char *debuginfod_fetch(const struct build_id *id)
{
    const char *const urls = getenv("DEBUGINFOD_URLS");
    if (!urls || urls[0] == '\0' || id->size == 0 || !load_library())
        return NULL;
    void *const client = library.begin();
    if (!client)
        return NULL;

    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= period_end_ns) {
        period_end_ns = now_ns + PERIOD_SECONDS * NS_PER_SECOND;
        allowance_ns = wait_seconds() * NS_PER_SECOND;
    }
    deadline_ns = now_ns + allowance_ns;

    char *path = NULL;
    library.set_progressfn(client, is_overdue);
    const int fd = library.find_debuginfo(client, id->bytes, (int)id->size, &path);
    library.end(client);
    allowance_ns = deadline_ns - clock_ns(CLOCK_MONOTONIC);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}
