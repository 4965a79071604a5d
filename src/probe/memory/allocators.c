#include "probe/memory/allocators.h"

#include "probe/lookup.h"
#include "probe/memory/entry_point.h"
#include "probe/memory/other_scopes.h"
#include "probe/real.h"
#include "probe/rebind.h"
#include "probe/stack/modules.h"

// clang-format off
#define ALLOCATING(X) \
    X(_Znwm) X(_Znam) X(_ZnwmRKSt9nothrow_t) X(_ZnamRKSt9nothrow_t) X(_ZnwmSt11align_val_t) \
    X(_ZnamSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t) X(mallocx) X(tc_malloc) X(mi_malloc) X(mi_zalloc)
#define FREEING(X) \
    X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdaPvRKSt9nothrow_t) \
    X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t) X(_ZdlPvmSt11align_val_t) \
    X(_ZdaPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t) X(dallocx) X(sdallocx) X(free_sized) \
    X(free_aligned_sized) X(tc_free) X(tc_free_sized) X(tc_cfree) X(tc_delete) X(tc_deletearray) \
    X(mi_free_size) X(mi_free_aligned) X(mi_free_size_aligned) X(mi_cfree) X(mi_free) X(vfree)
#define RESIZING(X) \
    X(rallocx) X(tc_realloc) X(mi_realloc)
// clang-format on

#define DEFINE(name, shape)                                                   \
    static void *real_##name;                                                 \
    static struct entry_point entry_##name = ENTRY_POINT(real_##name, shape); \
    static ENTRY_HOOK(hook_##name, entry_##name, shape)
#define DEFINE_ALLOCATING(name) DEFINE(name, LIKE_MALLOC)
#define DEFINE_FREEING(name) DEFINE(name, LIKE_FREE)
#define DEFINE_RESIZING(name) DEFINE(name, LIKE_REALLOC)

ALLOCATING(DEFINE_ALLOCATING)
FREEING(DEFINE_FREEING)
RESIZING(DEFINE_RESIZING)
DEFINE(reallocarray, LIKE_REALLOCARRAY)
DEFINE(strdup, LIKE_STRDUP)
DEFINE(strndup, LIKE_STRNDUP)

/* Resizes in place as far as it can, and returns the new size. */
static size_t (*real_xallocx)(void *block, size_t size, size_t extra, int flags);
static size_t hook_xallocx(void *block, size_t size, size_t extra, int flags)
{
    const size_t result = real_xallocx(block, size, extra, flags);
    if (result >= size) {
        const size_t gained = result - size < extra ? result : size + extra;
        heap_forget(block_may_be_sampled(block) ? block : NULL);
        if (heap_is_due(gained))
            heap_record(block, gained, heap_choose(gained, __builtin_return_address(0)));
    }
    return result;
}

#define ROW(name) {#name, (void *)hook_##name, (void **)&real_##name},
static const struct rebinding extras[] = {ALLOCATING(ROW) FREEING(ROW) RESIZING(ROW) ROW(xallocx)
                                          /* Last: glibc's call malloc, and need no hook. */
                                          ROW(reallocarray) ROW(strdup) ROW(strndup)};
enum { N_EXTRAS = sizeof extras / sizeof *extras, N_EXTRAS_OF_LIBC = N_EXTRAS - 3 };

static uintptr_t allocator_start, allocator_end;
static bool are_wanted, is_bound;

bool allocators_are_wanted(void)
{
    return are_wanted;
}

bool allocators_hold(const void *code)
{
    return (uintptr_t)code >= allocator_start && (uintptr_t)code < allocator_end;
}

/* It judges each allocation by its caller, which for a sampled one would be us. */
static bool is_sanitizer(const struct link_map *library)
{
    return lookup_in(library, "__sanitizer_print_stack_trace");
}

void allocators_bind(bool is_wanted)
{
    const struct link_map *library = modules_object_at((void *)REAL(malloc));
    if (!is_wanted || !library || is_sanitizer(library))
        return;
    are_wanted = true;
    other_scopes_expect();
    is_bound = !lookup_in(_r_debug.r_map, "malloc") &&
               rebind(library, extras, lookup_is_libc(library) ? N_EXTRAS_OF_LIBC : N_EXTRAS,
                      REBIND_PROCESS);
}

void allocators_start(void)
{
    const struct link_map *library = modules_object_at((void *)REAL(malloc));
    probe.records_heap = false;
    if (!probe.is_in_front || !(probe.settings.records & (RECORDS_HEAP | RECORDS_MAPPINGS)) ||
        !library)
        return;
    if (!lookup_is_libc(library))
        modules_bounds((void *)REAL(malloc), &allocator_start, &allocator_end);
    if ((probe.settings.records & RECORDS_HEAP) && is_sanitizer(library))
        probe_count(COUNTER_SANITIZED, 1);
    else
        probe.records_heap = probe.settings.records & RECORDS_HEAP;

    if (lookup_in(_r_debug.r_map, "malloc"))
        probe.arena->exports_malloc = true;
    else if (probe.records_heap && !is_bound && !lookup_is_libc(library))
        probe_count(COUNTER_UNHOOKED_ALLOCATOR, 1);
}
