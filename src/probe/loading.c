#include "probe/loading.h"

#include "probe/lookup.h"
#include "probe/real.h"
#include "probe/rebind.h"

// clang-format off
static const char *const bound_by_hand[] = {
    "pthread_create", "thrd_create", "pthread_setname_np", "_Fork", "_exit", "_Exit", "dlclose", "prctl", "syscall",
    "sigaction", "signal", "sysv_signal", "__sysv_signal", "bsd_signal", "sigset", "sigignore",
    "pthread_sigmask", "sigprocmask", "sigaltstack", "sigtimedwait", "sigwaitinfo", "sigwait",
    "sigsuspend", "ppoll", "__ppoll_chk", "pselect", "epoll_pwait", "epoll_pwait2",
    "execve", "execv", "execvpe", "execvp", "execveat", "fexecve", "execl", "execlp", "execle",
    "posix_spawn", "posix_spawnp", "pidfd_spawn", "pidfd_spawnp", "system", "popen",
};
// clang-format on

enum { N_BOUND = sizeof bound_by_hand / sizeof *bound_by_hand };

static bool is_ours(const struct link_map *object)
{
    return object->l_ld == _DYNAMIC;
}

static bool is_any_probe(const struct link_map *object)
{
    return lookup_in(object, "wick_start");
}

static bool is_ours_or_libc(const struct link_map *object)
{
    return is_ours(object) || lookup_is_libc(object);
}

bool loading_is_in_front(void)
{
    const struct link_map *first = lookup_first(is_ours_or_libc);
    return first && is_ours(first);
}

bool loading_is_duplicate(void)
{
    const struct link_map *first = lookup_first(is_any_probe);
    return first && !is_ours(first);
}

bool loading_is_into_wick(void)
{
    return lookup_in(_r_debug.r_map, "wick_command_marker");
}

void *loading_libc_function(const char *name)
{
    return lookup_in(lookup_first(lookup_is_libc), name);
}

static bool is_libpthread(const struct link_map *object)
{
    return !is_any_probe(object) && lookup_in(object, "__pthread_get_minstack");
}

const struct link_map *loading_first_behind_hooks(void)
{
    if (loading_is_in_front())
        return lookup_first(is_ours)->l_next;
    const struct link_map *libc = lookup_first(lookup_is_libc);
    const struct link_map *threads = lookup_first(is_libpthread);
    for (const struct link_map *object = threads; object; object = object->l_next)
        if (object == libc)
            return threads;
    return libc;
}

bool loading_has_old_libc(void)
{
    return !lookup_in(lookup_first(lookup_is_libc), "fcntl64"); /* New in glibc 2.28. */
}

/* The loader's lock is held, so no other object is half relocated. */
static void bind_hooks_of(const struct link_map *library)
{
    const struct link_map *ours = lookup_first(is_ours);
    void *originals[N_BOUND] = {0};
    struct rebinding rebindings[N_BOUND];
    if (!ours || !library) /* In a namespace of dlmopen. */
        return;
    for (size_t i = 0; i < N_BOUND; i++) {
        const char *name = bound_by_hand[i];
        void *const hook = lookup_in(ours, name) ?: lookup_from(ours, name, LOOKUP_OLD_VERSION);
        rebindings[i] = (struct rebinding){name, hook, &originals[i]};
    }
    rebind(library, rebindings, N_BOUND, REBIND_PROCESS);
}

void loading_bind_hooks(void)
{
    const struct link_map *libc = lookup_first(lookup_is_libc);
    const struct link_map *threads = lookup_first(is_libpthread);
    bind_hooks_of(libc);
    if (threads != libc)
        bind_hooks_of(threads);
}
