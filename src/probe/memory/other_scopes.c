#include "probe/memory/other_scopes.h"

#include "probe/lookup.h"
#include "probe/memory/entry_point.h"
#include "probe/process_lock.h"
#include "probe/real.h"
#include "probe/rebind.h"
#include "probe/stack/modules.h"
#include "probe/stack/objects.h"

#include <dlfcn.h>
#include <string.h>

/* The first is the process's own libc. Thread-local storage has room for few more. */
#define LIBCS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)

#define PLACE(name, ...) PLACE_##name,
enum { STANDARD_ENTRY_POINTS(PLACE, ) N_STANDARD };

#define DEFINE_HOOK(name, shape, n) \
    static ENTRY_HOOK(hook_##name##_##n, libcs[n].entries[PLACE_##name], shape)
#define DEFINE_HOOKS(n) STANDARD_ENTRY_POINTS(DEFINE_HOOK, n)
#define COUNT(n) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */

static struct libc {
    const struct link_map *object; /* NULL if the set is free. */
    void *reals[N_STANDARD];
    struct entry_point entries[N_STANDARD];
} libcs[0 LIBCS(COUNT)] PROBE_TABLE;

LIBCS(DEFINE_HOOKS)

static bool is_expected;
static _Atomic pid_t changing_pid; /* The lock on `libcs`. */

void other_scopes_expect(void)
{
    is_expected = true;
}

/* A table would cost each process a relocation for every hook. */
static void list_hooks(size_t set, struct rebinding rebindings[N_STANDARD])
{
    struct libc *const libc = &libcs[set];
#define ROW(name, shape, n)                                                \
    libc->reals[PLACE_##name] = NULL;                                      \
    libc->entries[PLACE_##name] =                                          \
        (struct entry_point)ENTRY_POINT(libc->reals[PLACE_##name], shape); \
    rebindings[PLACE_##name] =                                             \
        (struct rebinding){#name, (void *)hook_##name##_##n, &libc->reals[PLACE_##name]};
#define ROWS(n)                       \
    if (set == (n)) {                 \
        STANDARD_ENTRY_POINTS(ROW, n) \
    }
    LIBCS(ROWS)
}

static bool hook_libc(size_t set, const struct link_map *object, enum rebind_scope scope)
{
    struct rebinding rebindings[N_STANDARD];
    list_hooks(set, rebindings);
    libcs[set].object = object;
    return rebind(object, rebindings, N_STANDARD, scope);
}

/* Our own hooks serve for these, unless somebody stands between them and libc. */
static bool hook_mappings_and_locks(const struct link_map *libc)
{
    static const char names[] = "mmap\0mmap64\0munmap\0mremap\0mprotect\0pthread_mutex_"
                                "lock\0pthread_mutex_trylock\0pthread_mutex_unlock\0pthread_rwlock_"
                                "rdlock\0pthread_rwlock_wrlock\0pthread_rwlock_unlock\0";
    const struct link_map *ours = modules_object_at((const void *)&probe);
    bool is_whole = true;
    for (const char *name = names; name < names + sizeof names - 1; name += strlen(name) + 1) {
        void *real = NULL;
        if (lookup_from(ours->l_next, name, LOOKUP_DEFAULT_VERSION) == lookup_in(libc, name))
            is_whole &= rebind(libc, &(struct rebinding){name, lookup_in(ours, name), &real}, 1,
                               REBIND_NOBODY);
    }
    return is_whole;
}

__attribute__((noinline)) static void prepare_deep_binding(void)
{
    if (!process_lock_take(&changing_pid))
        return;
    const struct link_map *libc = lookup_first(lookup_is_libc);
    if (!libcs[0].object && !(hook_libc(0, libc, REBIND_NOBODY) && hook_mappings_and_locks(libc)))
        probe_count(COUNTER_UNHOOKED_LIBRARIES, 1);
    changing_pid = 0;
}

/* dlopen searches its caller's RUNPATH, so this ends in a tail call. */
HOOK void *dlopen(const char *name, int flags)
{
    if (!REAL(dlopen)) /* A weak reference has found ours, and there is no libdl. */
        return NULL;
    if ((flags & RTLD_DEEPBIND) && is_expected && !probe_is_confined())
        prepare_deep_binding();
    return real_functions.dlopen(name, flags);
}

/* A namespace that has been closed leaves its set free. Before glibc 2.35 nothing tells. */
static bool is_free(const struct libc *libc, const struct link_map *new_object)
{
    struct found_object found;
    return !libc->object || (real_functions._dl_find_object &&
                             (!objects_find((uintptr_t)libc->reals[0], &found) ||
                              found.object != libc->object || found.object == new_object));
}

static bool hook_namespace(const struct link_map *object)
{
    while (object && !lookup_is_libc(object))
        object = object->l_next;
    bool is_hooked = !object;
    if (!process_lock_take(&changing_pid))
        return false;
    for (size_t set = 1; object && set < sizeof libcs / sizeof *libcs; set++) {
        if (is_free(&libcs[set], object)) {
            is_hooked = hook_libc(set, object, REBIND_NAMESPACE);
            break;
        }
    }
    changing_pid = 0;
    return is_hooked;
}

/* Whether dlmopen finds the same file, whoever calls it. */
static bool ignores_caller(const char *name, const void *caller)
{
    const struct link_map *object = modules_object_at(caller);
    return name && !strchr(name, '$') &&
           (strchr(name, '/') ||
            (object == _r_debug.r_map && !lookup_dynamic_value(object->l_ld, DT_RUNPATH)));
}

HOOK void *dlmopen(Lmid_t space, const char *name, int flags)
{
    if (!REAL(dlmopen))
        return NULL;
    if (!is_expected || probe_is_confined())
        return real_functions.dlmopen(space, name, flags);
    if (space == LM_ID_BASE && (flags & RTLD_DEEPBIND))
        prepare_deep_binding();
    if (space != LM_ID_NEWLM)
        return real_functions.dlmopen(space, name, flags);
    probe_count(COUNTER_OTHER_NAMESPACES, 1);
    if (!ignores_caller(name, __builtin_return_address(0))) {
        probe_count(COUNTER_UNHOOKED_LIBRARIES, 1);
        return real_functions.dlmopen(space, name, flags);
    }
    void *const handle = real_functions.dlmopen(space, name, flags);
    if (handle && (probe_is_confined() || !hook_namespace(handle)))
        probe_count(COUNTER_UNHOOKED_LIBRARIES, 1);
    return handle;
}
