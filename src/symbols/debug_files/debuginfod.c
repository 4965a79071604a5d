#include "symbols/debug_files/debuginfod.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_WAIT_SECONDS = 10, MAX_WAIT_SECONDS = 86400 };
#define PERIOD_NS (600 * NS_PER_SECOND)
#define RETRY_NS (3600 * NS_PER_SECOND)
#define UNDER_WAY INT64_MAX

struct download {
    struct build_id id;
    int64_t retry_ns; /* When it may be asked for again, or UNDER_WAY. */
};

static struct {
    bool never_waits;
    int64_t period_end_ns, allowance_ns; /* What is left to spend in this period. */

    pid_t parent, helper; /* The second is 0 if there is none. */
    int socket;
    int64_t next_helper_ns; /* One that died is not replaced before this. */
    VEC(struct download) downloads;
    size_t n_under_way;
    bool has_news; /* One has ended since `debuginfod_wait` last returned. */
} client;

int64_t debuginfod_limit_ns(void)
{
    const char *const text = getenv("WICK_DEBUGINFOD_SECONDS") ?: "";
    char *end;
    const long seconds = strtol(text, &end, 10);
    const bool is_given = end != text && *end == '\0' && seconds >= 0;
    return (is_given ? MIN(seconds, MAX_WAIT_SECONDS) : DEFAULT_WAIT_SECONDS) * NS_PER_SECOND;
}

void debuginfod_never_wait(void)
{
    client.never_waits = true;
}

/* As debuginfod-client-config(7) has it. */
static int find_cache(char path[static PATH_MAX])
{
    const char *const chosen = getenv("DEBUGINFOD_CACHE_PATH");
    if (chosen)
        return snprintf(path, PATH_MAX, "%s", chosen);
    const char *const home = getenv("HOME") ?: "";
    const int length = snprintf(path, PATH_MAX, "%s/.debuginfod_client_cache", home);
    if (access(path, F_OK) == 0)
        return length;
    const char *const caches = getenv("XDG_CACHE_HOME") ?: "";
    return *caches ? snprintf(path, PATH_MAX, "%s/debuginfod_client", caches)
                   : snprintf(path, PATH_MAX, "%s/.cache/debuginfod_client", home);
}

/* An empty file stands for "not found". */
static bool is_cached(const struct build_id *id, char path[static PATH_MAX])
{
    char hex[BUILD_ID_HEX_BYTES];
    struct stat status;
    build_id_hex(id, hex);
    const int used = find_cache(path);
    return used < PATH_MAX &&
           snprintf(path + used, (size_t)(PATH_MAX - used), "/%s/debuginfo", hex) <
               PATH_MAX - used &&
           stat(path, &status) == 0 && status.st_size > 0;
}

/* It takes no signal, so that it can always tidy up, and none of wick's variables, so that it joins
 * no agent. */
static bool spawn_helper(int socket)
{
    VEC(char *) variables = {0};
    bool has_memory = true;
    for (char **variable = environ; *variable; variable++)
        has_memory &= text_starts_with(*variable, "WICK_") || vec_push(&variables, *variable);
    char cache[PATH_MAX];
    find_cache(cache);
    char *const words[] = {(char[]){"wick"}, (char[]){"debuginfod"}, (char[]){"--"}, cache, NULL};

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (fcntl(STDERR_FILENO, F_GETFD) != 0) /* Or a download would take its number. */
        posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &all);
    const bool is_started = has_memory && vec_push(&variables, NULL) &&
                            posix_spawn(&client.helper, "/proc/self/exe", &streams, &attributes,
                                        words, variables.items) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    vec_free(&variables);
    return is_started;
}

static bool start_helper(void)
{
    int ends[2];
    if (clock_ns(CLOCK_MONOTONIC) < client.next_helper_ns ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    client.parent = getpid();
    client.socket = ends[0];
    if (!spawn_helper(ends[1])) {
        client.helper = 0;
        close(ends[0]);
    }
    close(ends[1]);
    return client.helper != 0;
}

/* Of `id`, or all of them if that is NULL. */
static void end_downloads(const struct build_id *id, int64_t retry_ns)
{
    vec_for_each (download, &client.downloads) {
        if (download->retry_ns == UNDER_WAY && (!id || build_id_equal(id, &download->id))) {
            download->retry_ns = retry_ns;
            client.n_under_way--;
            client.has_news = true;
        }
    }
}

static void forget_helper(void)
{
    close(client.socket);
    client.helper = 0;
    end_downloads(NULL, 0);
}

/* Never waits for the network. */
static void read_replies(void)
{
    if (client.helper && client.parent != getpid()) /* A child of a fork needs its own. */
        forget_helper();
    if (!client.helper)
        return;
    const int64_t retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
    struct build_id id;
    ssize_t size;
    while ((size = recv(client.socket, &id, sizeof id, MSG_DONTWAIT)) == sizeof id)
        end_downloads(&id, retry_ns);
    if (size >= 0 || errno != EAGAIN)
        client.next_helper_ns = retry_ns;
    else if (client.never_waits && client.n_under_way == 0)
        kill(client.helper, SIGKILL); /* An agent runs for months, and gives the memory back. */
    else
        return;
    TEMP_FAILURE_RETRY(waitpid(client.helper, NULL, 0));
    forget_helper();
}

/* Forgets, on the way, those that may be asked for again. */
static const struct download *find_download(const struct build_id *id)
{
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < client.downloads.count;) {
        struct download *const download = &client.downloads.items[i];
        if (download->retry_ns <= now_ns)
            *download = client.downloads.items[--client.downloads.count];
        else if (build_id_equal(id, &download->id))
            return download;
        else
            i++;
    }
    return NULL;
}

/* The socket is the queue. While it is full, a later call must ask again. */
static void start_download(const struct build_id *id)
{
    if (debuginfod_limit_ns() == 0 || find_download(id) || !(client.helper || start_helper()) ||
        !vec_push(&client.downloads, (struct download){*id, UNDER_WAY}))
        return;
    if (send(client.socket, id, sizeof *id, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof *id)
        client.n_under_way++;
    else
        client.downloads.count--;
}

/* Returns false once it is too late. */
static bool await_reply(int64_t deadline_ns)
{
    const int64_t left_ns = deadline_ns - clock_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
        return false;
    ppoll(&(struct pollfd){.fd = client.socket, .events = POLLIN}, 1,
          &(struct timespec){left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND}, NULL);
    read_replies();
    return true;
}

static void wait_for(const struct build_id *id)
{
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= client.period_end_ns) {
        client.period_end_ns = now_ns + PERIOD_NS;
        client.allowance_ns = debuginfod_limit_ns();
    }
    const int64_t deadline_ns = now_ns + client.allowance_ns;
    const struct download *download;
    while ((download = find_download(id)) && download->retry_ns == UNDER_WAY &&
           await_reply(deadline_ns))
        continue;
    client.allowance_ns = deadline_ns - clock_ns(CLOCK_MONOTONIC);
}

static bool find(const struct build_id *id, bool waits, char path[static PATH_MAX])
{
    if (id->size == 0 || !*(getenv("DEBUGINFOD_URLS") ?: ""))
        return false;
    read_replies();
    if (is_cached(id, path))
        return true;
    start_download(id);
    if (waits)
        wait_for(id);
    return waits && is_cached(id, path);
}

bool debuginfod_find(const struct build_id *id, char path[static PATH_MAX])
{
    return find(id, !client.never_waits, path);
}

bool debuginfod_has_arrived(const struct build_id *id)
{
    char path[PATH_MAX];
    return find(id, false, path);
}

bool debuginfod_wait(int64_t deadline_ns)
{
    read_replies();
    while (client.n_under_way > 0 && await_reply(deadline_ns))
        continue;
    const bool has_news = client.has_news;
    client.has_news = false;
    return has_news;
}
