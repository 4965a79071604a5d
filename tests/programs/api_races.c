/* api_races.c: the whole API against starts, stops, forks, cancellation and jumps. The arguments
 * are a scene and a folder for profiles. It is linked as a program, or as a library for
 * api_loader.c. */
#include "../hazards/hazard.h"

#include <wick/wick.h>

#include <execinfo.h>
#include <link.h>
#include <setjmp.h>
#include <sys/syscall.h>

enum { WORKERS = 4, RESTARTS = 8, PATIENCE_S = 60, MAX_FD = 64, ODD_ERRNO = 12345 };

extern pthread_mutex_t loader_lock __attribute__((weak));
extern _Atomic int loader_forks __attribute__((weak));

static const char *folder;
static _Atomic int is_over;
static int first_fds;

static int start_profiling(const char *profiles)
{
    const struct wick_options options = {
        .size = sizeof options, .output = folder, .profiles = profiles};
    return wick_start(&options, NULL);
}

static int count_fds(void)
{
    int count = 0;
    for (int fd = 0; fd < MAX_FD; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void use_quick_calls(unsigned round, struct wick_span_profile *profile)
{
    static struct wick_labels *_Atomic passed_on;
    struct wick_custom *const custom = wick_custom_get("things", NULL);
    char value[16];
    snprintf(value, sizeof value, "%u", round % 300);
    void *const block = keep(malloc(100000));

    errno = ODD_ERRNO;
    wick_label_set("round", value);
    const struct wick_span outer = wick_span_begin("outer");
    wick_labels_free(wick_labels_swap(__atomic_exchange_n((struct wick_labels **)&passed_on,
                                                          wick_labels_save(), __ATOMIC_SEQ_CST)));
    const struct wick_span inner =
        wick_span_begin_with(value, &(struct wick_span_options){sizeof(struct wick_span_options),
                                                                round & 1, 0, profile});
    wick_custom_add(custom, (uintptr_t)block, round % 100);
    wick_custom_remove(custom, (uintptr_t)block);
    wick_span_end(round % 7 ? inner : outer);
    wick_span_end(outer);
    wick_span_end(inner);
    MUST(errno == ODD_ERRNO);
    free(block);
}

/* Any of them may fail, since profiling comes and goes. */
static void use_every_call(unsigned round)
{
    static const char *const kinds[] = {"cpu", "heap", "spans", "things"};
    struct wick_capture *capture;
    struct wick_bytes bytes;
    struct wick_span_profile *const profile = wick_span_profile_new();
    errno = ODD_ERRNO;
    wick_capture_open(kinds[round % COUNT(kinds)], NULL, &capture, NULL);
    MUST(errno == ODD_ERRNO);
    for (unsigned i = 0; i < 50; i++)
        use_quick_calls(round + i, i % 3 ? NULL : profile);
    errno = ODD_ERRNO;
    wick_capture_pause(capture, NULL);
    wick_capture_resume(capture, NULL);
    MUST((wick_capture_take(capture, &bytes, NULL) == WICK_OK) == (bytes.size > 0));
    wick_bytes_free(&bytes);
    wick_capture_reset(capture, NULL);
    wick_capture_close(capture);
    MUST((wick_span_profile_take(profile, &bytes, NULL) == WICK_OK) == (bytes.size > 0));
    wick_bytes_free(&bytes);
    wick_span_profile_free(profile);
    MUST(errno == ODD_ERRNO);
}

static void *use_until_cancelled(void *unused)
{
    wick_span_begin("never ended");
    for (unsigned round = (unsigned)gettid();; round++) {
        use_every_call(round);
        pthread_testcancel();
    }
    return unused;
}

static void *churn_threads(void *unused)
{
    while (!is_over) {
        const pthread_t thread = start(use_until_cancelled, NULL);
        use_every_call((unsigned)thread >> 12);
        pthread_cancel(thread);
        MUST(join(thread) == PTHREAD_CANCELED);
    }
    return unused;
}

static int stop_at_once(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object, (void)size, (void)context;
    return 1;
}

static void be_child(void)
{
    alarm(PATIENCE_S);
    CHECK(count_fds() == first_fds, "a child has %d descriptors of wick's",
          count_fds() - first_fds);
    dl_iterate_phdr(stop_at_once, NULL); /* Hangs if the fork caught the loader's lock held. */
    use_quick_calls(1, NULL);
    _exit(0);
}

static void *churn_forks(void *unused)
{
    while (!is_over)
        in_child(be_child, "a child");
    return unused;
}

static void restart_beside(void *(*body)(void *), int n_threads, const char *profiles)
{
    pthread_t threads[WORKERS + 1];
    void *frame;
    backtrace(&frame, 1); /* Loads the unwinder now. Else the first cancellation opens its file. */
    first_fds = count_fds();
    for (int i = 0; i <= n_threads; i++)
        threads[i] = start(i == 0 ? churn_forks : body, NULL);
    for (unsigned i = 0; i < RESTARTS; i++) {
        MUST(start_profiling(profiles) == WICK_OK);
        use_every_call(i);
        MUST(wick_stop(NULL) == WICK_OK);
    }
    is_over = 1;
    for (int i = 0; i <= n_threads; i++)
        join(threads[i]);
    MUST(count_fds() == first_fds);
    MUST(waitpid(-1, NULL, WNOHANG | __WALL) == -1);
}

static void storm(void)
{
    restart_beside(churn_threads, WORKERS, "cpu,heap,spans,custom");
}

static void forks(void)
{
    restart_beside(churn_forks, WORKERS, "cpu");
}

static void *fork_once(void *unused)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    reap(child, 0, "a child");
    return unused;
}

/* The fork waits for the host's lock, whose holder asks the agent. */
static void ask_under_fork_lock(void)
{
    struct wick_capture *capture;
    MUST(start_profiling("cpu") == WICK_OK);
    pthread_mutex_lock(&loader_lock);
    const pthread_t thread = start(fork_once, NULL);
    while (loader_forks == 0)
        sched_yield();
    MUST(wick_capture_open("cpu", NULL, &capture, NULL) == WICK_OK);
    pthread_mutex_unlock(&loader_lock);
    join(thread);
}

static sigjmp_buf way_out;

static void jump(int signal_number)
{
    siglongjmp(way_out, signal_number);
}

/* The old way to put a time limit on a command. */
static void jump_from_system(void)
{
    MUST(start_profiling("cpu") == WICK_OK);
    char **const own = environ;
    signal(SIGUSR1, jump);
    // NOLINTNEXTLINE(cert-env33-c): it is what is tested
    MUST(sigsetjmp(way_out, 1) != 0 || system("kill -USR1 $PPID") == -2);
    CHECK(environ == own, "environ points into a dead frame");
}

static void *do_labelled_work(void *name)
{
    if (name)
        wick_label_set("who", name);
    for (int i = 0; i < 100; i++)
        wick_span_end(wick_span_begin("step"));
    compute(0.2);
    return NULL;
}

static pthread_barrier_t meeting;

/* The start finds it with every signal blocked for a moment, as in a span or in pthread_create. */
static void *be_old_thread(void *name)
{
    uint64_t mask = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof mask);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return do_labelled_work(name);
}

/* Leaves a capture of the spans as `taken.pb.gz` in the working directory. */
static void labelled(void)
{
    struct wick_capture *capture;
    struct wick_bytes bytes;
    pthread_barrier_init(&meeting, NULL, 2);
    const pthread_t old = start(be_old_thread, "old");
    pthread_barrier_wait(&meeting);
    MUST(start_profiling("cpu,spans") == WICK_OK);
    pthread_barrier_wait(&meeting);
    join(old);
    MUST(wick_capture_open("spans", NULL, &capture, NULL) == WICK_OK);
    wick_label_set("who", "heir");
    join(start(do_labelled_work, NULL));
    MUST(wick_capture_take(capture, &bytes, NULL) == WICK_OK);
    FILE *const file = fopen("taken.pb.gz", "w");
    MUST(file && fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0);
}

static void first_process(void)
{
    MUST(getpid() == 1);
    MUST(start_profiling("cpu") == WICK_OK && wick_stop(NULL) == WICK_OK);
    labelled();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"storm", storm},
                  {"forks", forks},
                  {"ask_under_fork_lock", ask_under_fork_lock},
                  {"jump_from_system", jump_from_system},
                  {"labelled", labelled},
                  {"first_process", first_process}};
    MUST(argc == 3);
    folder = argv[2];
    alarm(PATIENCE_S);
    for (int i = 0; i < COUNT(scenes); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
