#include "probe/loading.h"

#include "probe/real.h"
#include "probe/rebind.h"

// clang-format off
static const char *const bound_by_hand[] = {
    "pthread_create", "thrd_create", "pthread_setname_np", "_Fork", "dlclose", "prctl", "syscall",
    "sigaction", "signal", "sysv_signal", "__sysv_signal", "bsd_signal", "sigset", "sigignore",
    "pthread_sigmask", "sigprocmask", "sigaltstack", "sigtimedwait", "sigwaitinfo", "sigwait",
    "sigsuspend", "ppoll", "pselect", "epoll_pwait",
    "execve", "execv", "execvpe", "execvp", "execveat", "fexecve", "execl", "execlp", "execle",
    "posix_spawn", "posix_spawnp", "system", "popen",
};
// clang-format on

enum { N_BOUND = sizeof bound_by_hand / sizeof *bound_by_hand };

static bool is_ours(const struct link_map *object)
{
    return object->l_ld == _DYNAMIC;
}

static bool is_libc(const struct link_map *object)
{
    return rebind_function(object, "gnu_get_libc_version");
}

static bool is_any_probe(const struct link_map *object)
{
    return rebind_function(object, "wick_start");
}

static const struct link_map *find_first(bool (*matches)(const struct link_map *object))
{
    const struct link_map *object = _r_debug.r_map;
    while (object && !matches(object))
        object = object->l_next;
    return object;
}

static bool is_ours_or_libc(const struct link_map *object)
{
    return is_ours(object) || is_libc(object);
}

bool loading_is_in_front(void)
{
    const struct link_map *first = find_first(is_ours_or_libc);
    return first && is_ours(first);
}

bool loading_is_duplicate(void)
{
    const struct link_map *first = find_first(is_any_probe);
    return first && !is_ours(first);
}

bool loading_is_into_wick(void)
{
    return rebind_function(_r_debug.r_map, "wick_command_marker");
}

void *loading_libc_function(const char *name)
{
    return rebind_function(find_first(is_libc), name);
}

/* The loader's lock is held, so no other object is half relocated. */
void loading_bind_hooks(void)
{
    const struct link_map *ours = find_first(is_ours);
    const struct link_map *libc = find_first(is_libc);
    void *originals[N_BOUND] = {0};
    struct rebinding rebindings[N_BOUND];
    for (size_t i = 0; i < N_BOUND; i++) {
        rebindings[i] = (struct rebinding){bound_by_hand[i],
                                           rebind_function(ours, bound_by_hand[i]), &originals[i]};
        if (!rebindings[i].hook) /* In a namespace of dlmopen. */
            return;
    }
    rebind(libc, rebindings, N_BOUND);
}
