#include "input/live_find.h"

#include "arena/settings.h"
#include "base/error.h"
#include "input/live.h"
#include "proc/maps.h"
#include "proc/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process keeps its old arenas when profiling restarts. */
struct trees {
    VEC(uint64_t) ids;
    bool has_mappings;
    bool is_hidden; /* Some maps could not be read, so any tree may be the one. */
};

static int by_agent(const void *left, const void *right)
{
    const struct control_name *a = left;
    const struct control_name *b = right;
    return a->agent != b->agent ? a->agent - b->agent
                                : (a->nonce > b->nonce) - (a->nonce < b->nonce);
}

int live_find_all(control_name_vec *names, struct wick_error *err)
{
    FILE *const file = fopen("/proc/net/unix", "re");
    if (!file)
        return wick_fail_errno(err, "cannot look for agents in /proc/net/unix");
    bool has_room = true;
    for (char line[512]; has_room && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *const text = strstr(line, " @" CONTROL_NAME_PREFIX);
        struct control_name name = {0};
        if (text && control_parse_name(text + 2, &name) && name.tree != 0)
            has_room = vec_push(names, name);
    }
    fclose(file);
    if (names->count > 1)
        qsort(names->items, names->count, sizeof *names->items, by_agent);
    /* Each connection is listed under its listener's name. */
    size_t kept = 0;
    vec_for_each (name, names)
        if (kept == 0 || by_agent(name, &names->items[kept - 1]) != 0 ||
            name->tree != names->items[kept - 1].tree)
            names->items[kept++] = *name;
    names->count = kept;
    return has_room ? WICK_OK : wick_fail_memory(err);
}

static bool add_tree(const struct mapping *mapping, void *context)
{
    struct trees *const trees = context;
    const size_t prefix = strlen(SETTINGS_ARENA_PATH_PREFIX);
    trees->has_mappings = true;
    if (strncmp(mapping->path, SETTINGS_ARENA_PATH_PREFIX, prefix) == 0 &&
        !vec_push(&trees->ids, strtoull(mapping->path + prefix, NULL, 16)))
        trees->is_hidden = true;
    return true;
}

static void add_trees(pid_t pid, struct trees *trees)
{
    trees->has_mappings = false;
    if (!maps_visit(pid, add_tree, trees))
        trees->is_hidden |= errno != ENOENT;
    else /* The main thread has exited, and the others go on. */
        trees->is_hidden |= !trees->has_mappings && procfs_status_number(pid, "Threads") > 1;
}

static bool may_hold(const struct trees *trees, uint64_t tree)
{
    vec_for_each (id, &trees->ids)
        if (*id == tree)
            return true;
    return trees->is_hidden;
}

static bool is_supervisor(pid_t pid)
{
    char words[4096] = "";
    const ssize_t size = procfs_read(pid, "cmdline", words, sizeof words - 1);
    return size > 0 && strcmp(basename(words), "wick") == 0 &&
           strcmp(words + strlen(words) + 1, "run") == 0;
}

static bool is_agent(pid_t pid, const control_name_vec *names)
{
    vec_for_each (name, names)
        if (name->agent == pid)
            return true;
    return false;
}

/* Returns the first child that is or may be probed; or else the first of all, or 0. As PID 1, the
 * supervisor also inherits the agent, which maps the same arenas. */
static pid_t find_command(pid_t supervisor, const control_name_vec *names, struct trees *trees)
{
    DIR *const processes = opendir("/proc");
    pid_t command = 0, first = 0;
    for (const struct dirent *entry; !command && processes && (entry = readdir(processes));) {
        pid_t pid;
        if (!live_parse_pid(entry->d_name, &pid) ||
            procfs_status_number(pid, "PPid") != supervisor || is_agent(pid, names))
            continue;
        first = first ?: pid;
        add_trees(pid, trees);
        if (trees->ids.count > 0 || trees->is_hidden)
            command = pid;
    }
    if (processes)
        closedir(processes);
    return command ?: first;
}

int live_find(pid_t pid, struct live_target *target, struct wick_error *err)
{
    const long user = procfs_status_number(pid, "Uid");
    *target = (struct live_target){.member = pid, .user = (uid_t)user};
    if (user < 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "there is no process %d; `wick ps` lists the profiled ones", pid);
    const long leader = procfs_status_number(pid, "Tgid");
    if (leader > 0 && leader != pid)
        return wick_fail(err, WICK_ERR_ARGUMENT, "%d is a thread: name its process, %ld", pid,
                         leader);

    control_name_vec *const names = &target->candidates;
    const int status = live_find_all(names, err);
    struct trees trees = {0};
    target->is_tree = is_supervisor(pid);
    if (target->is_tree)
        target->member = find_command(pid, names, &trees);
    else
        add_trees(pid, &trees);
    trees.is_hidden &= geteuid() == 0 || geteuid() == target->user;
    size_t kept = 0;
    vec_for_each (name, names)
        if (name->agent == pid || may_hold(&trees, name->tree))
            names->items[kept++] = *name;
    names->count = kept;
    target->has_arena = trees.ids.count > 0;
    vec_free(&trees.ids);
    return status;
}

static bool is_in_other_namespace(pid_t pid, const char *kind)
{
    char own_path[64], path[64];
    struct stat own, other;
    snprintf(own_path, sizeof own_path, "/proc/self/ns/%s", kind);
    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    return stat(own_path, &own) == 0 && stat(path, &other) == 0 && own.st_ino != other.st_ino;
}

int live_fail_no_agent(pid_t pid, const struct live_target *target, struct wick_error *err)
{
    if (geteuid() != 0 && target->user != geteuid())
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "permission denied: process %d is another user's, and only an agent's "
                         "owner and root may use it",
                         pid);
    if (!target->has_arena)
        return wick_fail(
            err, WICK_ERR_NOT_RUNNING,
            "process %d is not being profiled; start it with `wick run -- COMMAND`, or "
            "join it with `wick attach %d`",
            pid, pid);
    if (is_in_other_namespace(pid, "net") || is_in_other_namespace(pid, "pid"))
        return wick_fail(err, WICK_ERR_NOT_RUNNING,
                         "process %d is in another network or pid namespace; run wick there, as "
                         "with `docker exec` or `nsenter -t %d -a`",
                         pid, pid);
    return wick_fail(
        err, WICK_ERR_NOT_RUNNING,
        "process %d has been profiled, but has stopped that, or its agent has ended or "
        "is too old to be controlled; start it again with `wick run -- COMMAND`",
        pid);
}

pid_t live_find_writer(const char *directory)
{
    control_name_vec names = {0};
    struct stat wanted, held;
    pid_t writer = 0;
    if (stat(directory, &wanted) == 0)
        live_find_all(&names, NULL);
    vec_for_each (name, &names) {
        const int fd = procfs_open(name->agent, "fd");
        DIR *const descriptors = fd >= 0 ? fdopendir(fd) : NULL;
        for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));)
            if (fstatat(fd, entry->d_name, &held, 0) == 0 && held.st_dev == wanted.st_dev &&
                held.st_ino == wanted.st_ino)
                writer = name->agent;
        if (descriptors)
            closedir(descriptors);
        else if (fd >= 0)
            close(fd);
    }
    vec_free(&names);
    return writer;
}
