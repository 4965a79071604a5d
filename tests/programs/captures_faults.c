/* Uses captures wrongly, and in hard conditions. It checks the outcomes itself. */
#include "captures.h"

#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <wick/control.h>
#include <wick/steer.h>

static struct wick_bytes bytes;

static int count_descriptors(void)
{
    int count = 0;
    DIR *const folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* The agent's pid is field 0, and the id of its socket for requests field 4. */
static unsigned long long agent_setting(int field)
{
    const char *text = getenv("WICK_AGENT");
    for (; text && field > 0; field--)
        text = strchr(text, ':') + 1;
    CHECK(text);
    return strtoull(text, NULL, 10);
}

static void off(void)
{
    struct wick_capture *capture = (struct wick_capture *)&bytes;
    FAILS(wick_capture_open("cpu", NULL, &capture, &err), WICK_ERR_NOT_RUNNING, "wick_start");
    bytes.size = 1;
    CHECK(!capture && wick_capture_pause(capture, NULL) == WICK_ERR_NOT_RUNNING);
    CHECK(wick_capture_take(capture, &bytes, NULL) == WICK_ERR_NOT_RUNNING && bytes.size == 0);
    wick_capture_close(capture);
    wick_bytes_free(&bytes);
    wick_bytes_free(NULL);
}

/* Run with --profiles cpu. */
static void misuse(void)
{
    struct wick_capture *capture;
    char long_name[1000] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    errno = EDOM;
    FAILS(wick_capture_open("heap", NULL, &capture, &err), WICK_ERR_ARGUMENT, "--profiles");
    FAILS(wick_capture_open("alloc", NULL, &capture, &err), WICK_ERR_NOT_FOUND, "mean 'allocs'");
    FAILS(wick_capture_open("zzz", NULL, &capture, &err), WICK_ERR_NOT_FOUND, "cpu, heap");
    FAILS(wick_capture_open("custom", NULL, &capture, &err), WICK_ERR_NOT_FOUND, "wick_custom_get");
    FAILS(wick_capture_open(long_name, NULL, &capture, &err), WICK_ERR_NOT_FOUND, "long");
    FAILS(wick_capture_open(NULL, NULL, &capture, &err), WICK_ERR_ARGUMENT, "needs a kind");
    FAILS(wick_capture_take(NULL, &bytes, &err), WICK_ERR_ARGUMENT, "needs a capture");
    OK(wick_capture_pause(NULL, &err));

    struct {
        struct wick_capture_options known;
        uint64_t later;
    } options = {{0, 0}, 1};
    FAILS(wick_capture_open("cpu", &options.known, &capture, &err), WICK_ERR_ARGUMENT, "sizeof");
    options.known.size = sizeof options;
    FAILS(wick_capture_open("cpu", &options.known, &capture, &err), WICK_ERR_ARGUMENT, "field");
    options.later = 0;
    options.known.flags = 2;
    FAILS(wick_capture_open("cpu", &options.known, &capture, &err), WICK_ERR_ARGUMENT, "flag");
    options.known.flags = 0;
    OK(wick_capture_open("cpu", &options.known, &capture, &err));

    struct wick_capture *const closed = capture;
    for (int i = 1; i < WICK_CAPTURE_MAX_OPEN; i++)
        open_kind("cpu");
    FAILS(wick_capture_open("cpu", NULL, &capture, &err), WICK_ERR_LIMIT, "64 captures");
    wick_capture_close(closed);
    capture = open_kind("cpu");
    wick_capture_close(closed);
    FAILS(wick_capture_reset(closed, &err), WICK_ERR_ARGUMENT, "closed");
    OK(wick_capture_reset(capture, &err));
    CHECK(errno == EDOM);
}

static void restart(void)
{
    struct wick_capture *old = NULL;
    for (int i = 0; i < WICK_CAPTURE_MAX_OPEN; i++)
        old = open_kind("cpu");
    OK(wick_stop(&err));
    FAILS(wick_capture_take(old, &bytes, &err), WICK_ERR_NOT_RUNNING, "wick_start");
    OK(wick_start(NULL, &err));
    FAILS(wick_capture_take(old, &bytes, &err), WICK_ERR_ARGUMENT, "restart");
    save(open_kind("cpu"), "new");
}

static void on_alarm(int number)
{
    (void)number;
}

static atomic_int n_finished;

/* Its cancellation is pending throughout. */
static void *take_many(void *shared)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 15; i++) {
        struct wick_bytes own;
        struct wick_capture *const capture = open_kind("cpu");
        OK(wick_capture_take(i % 2 ? capture : shared, &own, &err));
        CHECK(own.size > 2 && memcmp(own.data, "\x1f\x8b", 2) == 0);
        wick_bytes_free(&own);
        wick_capture_close(capture);
    }
    n_finished++;
    pthread_testcancel();
    return NULL;
}

static void storm(void)
{
    enum { THREADS = 6 };
    const int n_descriptors = count_descriptors();
    struct wick_capture *const shared = open_kind("cpu");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, take_many, shared) == 0);

    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    do {
        if (fork() == 0) {
            /* glibc opens libgcc_s as the first thread is cancelled; the test links it instead. */
            CHECK(count_descriptors() == n_descriptors);
            wick_capture_close(open_kind("cpu"));
            _exit(0);
        }
        int status;
        CHECK(wait(&status) > 0 && status == 0);
    } while (n_finished < THREADS);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        CHECK(pthread_join(threads[i], &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(count_descriptors() == n_descriptors);
}

KEPT static void allocate(void)
{
    static void *volatile block;
    block = malloc(1000);
    free(block);
}

/* A take that fails, here for the agent's limit on files, loses nothing. */
static void tight_limits(void)
{
    const pid_t agent = (pid_t)agent_setting(0);
    struct wick_capture *const capture = open_kind("allocs");
    struct rlimit old;
    allocate();
    CHECK(prlimit(agent, RLIMIT_FSIZE, NULL, &old) == 0);
    CHECK(prlimit(agent, RLIMIT_FSIZE, &(struct rlimit){10, old.rlim_max}, NULL) == 0);
    FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_LIMIT, "ulimit -f");
    CHECK(prlimit(agent, RLIMIT_FSIZE, &old, NULL) == 0);

    /* No descriptor is free, and then just one. */
    const int lowest = dup(0);
    close(lowest);
    CHECK(getrlimit(RLIMIT_NOFILE, &old) == 0);
    for (int spare = 0; spare < 2; spare++) {
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest + spare, old.rlim_max}) == 0);
        FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_SYSTEM, "ulimit -n");
    }
    CHECK(setrlimit(RLIMIT_NOFILE, &old) == 0);
    allocate();
    save(capture, "kept");
}

static void end_process(pid_t pid)
{
    struct pollfd process = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    CHECK(syscall(SYS_pidfd_send_signal, process.fd, SIGKILL, NULL, 0) == 0);
    CHECK(poll(&process, 1, -1) == 1);
}

/* A capture ends with its agent, and the next agent opens new ones. */
static void new_agent(void)
{
    struct wick_capture *const capture = open_kind("cpu");
    end_process((pid_t)agent_setting(0));
    FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_ARGUMENT, "its agent was killed");
    CHECK(wick_capture_take(open_kind("cpu"), &bytes, &err) == WICK_OK);
}

/* Kills its own `wick run` and agent, and then listens in their place. */
static void dead_agent(void)
{
    struct wick_capture *const capture = open_kind("cpu");
    end_process(getppid());
    end_process((pid_t)agent_setting(0));
    FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_NOT_RUNNING, "has ended");

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int length = sprintf(address.sun_path + 1, "wick-%016llx", agent_setting(4));
    const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    CHECK(bind(listener, (struct sockaddr *)&address,
               offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0);
    CHECK(listen(listener, 1) == 0);
    FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_NOT_RUNNING, "another program");
    char byte;
    CHECK(read(accept(listener, NULL, NULL), &byte, 1) == 0);
    puts("sent nothing");
}

/* What it could do as root ends with its root. */
static void dropped_root(void)
{
    const struct wick_capture_options of_tree = {sizeof of_tree, WICK_CAPTURE_WHOLE_TREE};
    struct wick_agent_status status = {.size = sizeof status};
    struct wick_capture *tree, *refused;
    OK(wick_capture_open("cpu", &of_tree, &tree, &err));
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    FAILS(wick_capture_take(tree, &bytes, &err), WICK_ERR_SYSTEM, "permission denied");
    FAILS(wick_capture_open("cpu", &of_tree, &refused, &err), WICK_ERR_SYSTEM, "permission denied");
    FAILS(wick_disable(&err), WICK_ERR_SYSTEM, "permission denied");
    FAILS(wick_enable(&err), WICK_ERR_SYSTEM, "permission denied");
    FAILS(wick_get_status(&status, &err), WICK_ERR_SYSTEM, "permission denied");
    OK(wick_capture_take(open_kind("cpu"), &bytes, &err));
    OK(wick_trigger(NULL, &err));
}

static void confined(void)
{
    struct wick_capture *const capture = open_kind("cpu");
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    FAILS(wick_capture_take(capture, &bytes, &err), WICK_ERR_NOT_RUNNING, "seccomp");
    wick_capture_close(capture);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"off", off},
                                                {"misuse", misuse},
                                                {"storm", storm},
                                                {"tight_limits", tight_limits},
                                                {"dead_agent", dead_agent},
                                                {"new_agent", new_agent},
                                                {"confined", confined},
                                                {"dropped_root", dropped_root},
                                                {"restart", restart},
                                                {0}};
    return play(scenarios, argc, argv);
}
