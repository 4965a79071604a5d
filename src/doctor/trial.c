/* trial.c: puts a little work through `wick run`, and looks for it in the profiles. */
#include "doctor/checkup.h"

#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wick/profile.h>

#define TRIAL_VARIABLE "WICK_DOCTOR_TRIAL"

enum {
    WORK_NS = 60 * NS_PER_MS,
    BLOCK_BYTES = 16 << 20, /* So many sampling intervals that it is sure to be seen. */
    TIME_LIMIT_MS = 30000,
    OUTPUT_BYTES = 512,
};

bool checkup_trial_work(void)
{
    if (!getenv(TRIAL_VARIABLE))
        return false;
    void *volatile block = malloc(BLOCK_BYTES);
    const int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + WORK_NS;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    nanosleep(&(struct timespec){.tv_nsec = WORK_NS}, NULL);
    free(block);
    return true;
}

/* It gets none of the user's variables, which could send the trial's profiles to a server. */
static _Noreturn void become_run(const char *wick, const char *folder, int output)
{
    const char *const words[] = {wick,        "run", "-q", "-o", folder,   "--hz", "100",
                                 "--wall-hz", "200", "--", wick, "doctor", NULL};
    char *variables[5] = {TRIAL_VARIABLE "=1", "WICK_CACHE="};
    size_t n_variables = 2;
    for (char **entry = environ; *entry && n_variables + 1 < ARRAY_COUNT(variables); entry++)
        if (strncmp(*entry, "HOME=", 5) == 0 || strncmp(*entry, "LD_LIBRARY_PATH=", 16) == 0)
            variables[n_variables++] = *entry;
    setpgid(0, 0);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execve(wick, (char *const *)words, variables);
    dprintf(STDERR_FILENO, "cannot run %s: %s", wick, strerror(errno));
    _exit(EXIT_FAILURE);
}

/* Keeps the first line. Returns false if the output does not end in time. */
static bool read_output(int fd, char output[static OUTPUT_BYTES])
{
    size_t used = 0;
    ssize_t count = 1;
    while (count > 0 && poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, TIME_LIMIT_MS) > 0) {
        char bytes[OUTPUT_BYTES];
        count = read(fd, bytes, sizeof bytes);
        for (ssize_t i = 0; i < count && used + 1 < OUTPUT_BYTES; i++)
            output[used++] = bytes[i];
    }
    output[used] = '\0';
    output[strcspn(output, "\n")] = '\0';
    return count <= 0;
}

/* On failure, `reason` says why. */
static bool run_trial(const char *folder, char reason[static OUTPUT_BYTES])
{
    char wick[PATH_MAX];
    int ends[2];
    const bool is_found =
        realpath("/proc/self/exe", wick) || realpath((const char *)getauxval(AT_EXECFN), wick);
    if (!is_found || pipe2(ends, O_CLOEXEC) != 0) {
        snprintf(reason, OUTPUT_BYTES, "cannot start wick again: %s", strerror(errno));
        return false;
    }
    const pid_t child = fork();
    if (child == 0)
        become_run(wick, folder, ends[1]);
    if (child < 0)
        snprintf(reason, OUTPUT_BYTES, "cannot fork: %s", strerror(errno));
    close(ends[1]);
    if (child > 0 && !read_output(ends[0], reason)) {
        kill(-child, SIGKILL);
        snprintf(reason, OUTPUT_BYTES, "it did not end within %d s", TIME_LIMIT_MS / 1000);
    }
    close(ends[0]);

    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return false;
    if (!*reason && WIFSIGNALED(status))
        snprintf(reason, OUTPUT_BYTES, "%s", strsignal(WTERMSIG(status)));
    return status == 0;
}

/* NULL if there is none. */
static struct wick_profile *read_kind(DIR *folder, const char *prefix)
{
    struct wick_profile *profile = NULL;
    rewinddir(folder);
    for (const struct dirent *entry; !profile && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        const int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        byte_vec bytes = {0};
        if (file_read_all(fd, WICK_PROFILE_MAX_BYTES, &bytes))
            wick_profile_parse(bytes.items, bytes.count, &profile, NULL);
        vec_free(&bytes);
        close(fd);
    }
    return profile;
}

/* A profile holds only the functions that its stacks pass through. */
static bool has_function(const struct wick_profile *profile, const char *part)
{
    struct wick_function function;
    for (wick_id id = 1; profile && wick_profile_get_function(profile, id, &function); id++)
        if (strstr(function.name, part))
            return true;
    return false;
}

/* The functions are ones that libc exports, since wick itself may be stripped. */
static void judge(struct checkup *checkup, DIR *folder)
{
    static const struct {
        const char *check, *prefix, *function, *work;
        enum checkup_verdict otherwise;
    } kinds[] = {
        {"run-cpu", "cpu-", "__libc_start", "CPU time", CHECKUP_FAILURE},
        {"run-heap", "allocs-", "__libc_start", "allocation", CHECKUP_LIMIT},
        {"run-wall", "wall-", "nanosleep", "sleep", CHECKUP_LIMIT},
    };
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        struct wick_profile *const profile = read_kind(folder, kinds[i].prefix);
        const size_t n_comments = profile ? wick_profile_count(profile, WICK_PROFILE_COMMENTS) : 0;
        if (has_function(profile, kinds[i].function))
            checkup_ok(checkup, kinds[i].check, "a trial's %s was recorded, with its stack",
                       kinds[i].work);
        else
            checkup_add(checkup, kinds[i].check, kinds[i].otherwise,
                        "Mend what is listed above; `wick run -- sleep 1` may say more.",
                        "a trial's %s was not recorded with its stack%s%s", kinds[i].work,
                        n_comments ? ". " : "",
                        n_comments ? wick_profile_get_comment(profile, n_comments - 1) : "");
        wick_profile_free(profile);
    }
}

void checkup_trial(struct checkup *checkup)
{
    char path[PATH_MAX], reason[OUTPUT_BYTES] = "";
    const char *const variable = getenv("TMPDIR");
    const char *const parent = variable && *variable ? variable : "/tmp";
    snprintf(path, sizeof path, "%s/wick-doctor-XXXXXX", parent);
    DIR *const folder = mkdtemp(path) ? opendir(path) : NULL;
    if (!folder) {
        checkup_limit(checkup, "run", "Set TMPDIR to a folder that you can write to.",
                      "no trial was made, for want of a folder in %s: %s", parent, strerror(errno));
        return;
    }
    if (run_trial(path, reason))
        judge(checkup, folder);
    else
        checkup_failure(checkup, "run", "Mend that, and what is listed above.",
                        "a trial of `wick run` failed: %s",
                        *reason ? reason : "it did not say why");

    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}
