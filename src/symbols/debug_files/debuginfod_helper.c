/* debuginfod_helper.c: the process that downloads for debuginfod.c. */
#include "base/file.h"
#include "base/library.h"
#include "base/no_proxy.h"
#include "symbols/debug_files/debuginfod.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* The part of libdebuginfod.so.1's interface that is used, so that building does not need it. */
static struct {
    void *(*begin)(void);
    int (*find_debuginfo)(void *client, const unsigned char *id, int id_size, char **path);
} library;

static void *download_in_turn(void *client)
{
    for (struct build_id id; recv(STDIN_FILENO, &id, sizeof id, 0) == sizeof id;) {
        const int fd = library.find_debuginfo(client, id.bytes, (int)id.size, NULL);
        if (fd >= 0)
            close(fd);
        send(STDIN_FILENO, &id, sizeof id, MSG_NOSIGNAL);
    }
    return NULL;
}

/* The library's own cleaning passes over them. */
static void remove_partial_files(void)
{
    DIR *const folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[PATH_MAX] = "";
        if (readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) > 0 &&
            fnmatch("*/+([0-9a-f])/debuginfo.??????", path, FNM_EXTMATCH) == 0)
            unlink(path);
    }
    if (folder)
        closedir(folder);
}

void debuginfod_serve(const char *cache)
{
    const struct library_function functions[] = {
        {"debuginfod_begin", &library.begin},
        {"debuginfod_find_debuginfo", &library.find_debuginfo}};
    if (library_load((const char *[]){"libdebuginfod.so.1", NULL}, "libdebuginfod1", functions,
                     ARRAY_COUNT(functions), NULL) != WICK_OK)
        return;
    prctl(PR_SET_NAME, "wick-debuginfod");
    /* Made first, since the library fails where two threads both make it. */
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/.", cache);
    file_make_parents(inside, 0700);
    setenv("DEBUGINFOD_CACHE_PATH", cache, true);
    char *const direct = no_proxy_list();
    if (direct)
        setenv("no_proxy", direct, true);
    free(direct);

    int n_threads = 0;
    for (void *client; n_threads < DEBUGINFOD_AT_ONCE && (client = library.begin()); n_threads++)
        if (pthread_create(&(pthread_t){0}, NULL, download_in_turn, client) != 0)
            break;
    if (n_threads > 0)
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLRDHUP}, 1, -1));
    remove_partial_files();
    _exit(EXIT_SUCCESS);
}
