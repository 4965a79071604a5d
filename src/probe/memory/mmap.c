/* mmap.c: hooks that follow the memory which a program maps itself, other than files with a name.
 * glibc's allocator and thread stacks never come here; another allocator's calls are known by their
 * return address.
 *
 * A range is forgotten before it is unmapped, since another thread may be given it right after. */
#include "probe/memory/allocators.h"
#include "probe/memory/regions.h"
#include "probe/memory/resident.h"
#include "probe/real.h"
#include "unwind/unwind.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Pages that are dropped in smaller pieces are not worth the ledger. */
enum { NOTABLE_DROP_BYTES = 256 * 1024 };

enum change_kind {
    CHANGE_MAP,     /* New memory, from this stack. */
    CHANGE_EXTEND,  /* The same, as one with what that stack has mapped beside it. */
    CHANGE_PUT,     /* The region as given. */
    CHANGE_REMOVE,  /* Gives back the region that was at its start. */
    CHANGE_OPEN,    /* Reservations in the range become this stack's. */
    CHANGE_RESERVE, /* Regions in the range become reservations. */
    CHANGE_DROP,    /* Its pages are about to go. */
    CHANGE_DETACH,  /* The region at its start is removed, however long it is. */
};

struct change {
    enum change_kind kind;
    struct region region;
    uint32_t generation; /* The probe's, in which the region's site has its meaning. */
};

static void change_protection(struct region range, bool opens)
{
    for (struct region part; (part = regions_first(range.start, range.end)).end != 0;
         range.start = part.end)
        if ((part.site == REGION_RESERVED) == opens)
            regions_join((struct region){part.start, part.end, range.site, 0});
}

/* Saves walking the stack for a garbage collector that only turns writing on and off. */
static bool holds_reservation(struct region range)
{
    struct region part = {0};
    if (ledger_lock()) {
        while ((part = regions_first(range.start, range.end)).end != 0 &&
               part.site != REGION_RESERVED)
            range.start = part.end;
        ledger_unlock();
    }
    return part.end != 0;
}

static void apply(const struct ledger_visit *visit, void *argument)
{
    struct change *const change = argument;
    struct region range = change->region;
    if (change->kind == CHANGE_OPEN && !holds_reservation(range))
        return;
    struct site *const described = change->kind <= CHANGE_EXTEND || change->kind == CHANGE_OPEN
                                       ? ledger_describe(visit, SITE_MAPPING, NULL)
                                       : NULL;
    change->region = (struct region){0};
    if (!ledger_lock())
        return;
    if (change->generation != probe.generation) {
        ledger_unlock();
        return;
    }
    if (described)
        range.site = ledger_site(described);

    if (change->kind == CHANGE_DETACH)
        range.end = regions_first(range.start, UINTPTR_MAX).start == range.start
                        ? regions_first(range.start, UINTPTR_MAX).end
                        : range.start;

    if (change->kind == CHANGE_MAP || change->kind == CHANGE_PUT) {
        regions_add(range);
    } else if (change->kind == CHANGE_EXTEND) {
        regions_join(range);
    } else if (change->kind == CHANGE_DROP) {
        resident_before_release(range.end - range.start);
    } else if (change->kind == CHANGE_REMOVE || change->kind == CHANGE_DETACH) {
        resident_before_release(range.end - range.start);
        change->region = regions_first(range.start, range.start + 1);
        regions_remove(range.start, range.end);
    } else {
        change_protection(range, change->kind == CHANGE_OPEN);
    }
    if (range.site != REGION_RESERVED)
        resident_after_growth(range.end - range.start);
    ledger_unlock();
}

/* Ignores a range that the kernel is bound to refuse. */
static struct region note_in(uint32_t generation, enum change_kind kind, const void *address,
                             size_t size, site_id site)
{
    const uintptr_t start = (uintptr_t)address;
    const uintptr_t end = start + page_round_up(size);
    struct change change = {kind, {start, end, site, 0}, generation};
    if (start != page_round_down(start) || end <= start || end >> UNWIND_ADDRESS_BITS ||
        !ledger_enter(apply, &change))
        return (struct region){0};
    return change.region;
}

static void note(enum change_kind kind, const void *address, size_t size, site_id site)
{
    note_in(probe.generation, kind, address, size, site);
}

static bool is_followed(const void *caller)
{
    return (probe.settings.records & RECORDS_MAPPINGS) && !allocators_hold(caller);
}

static void note_drop(const void *address, size_t size)
{
    if (size >= NOTABLE_DROP_BYTES && (probe.settings.records & RECORDS_RESIDENT) &&
        regions_exist())
        note(CHANGE_DROP, address, size, 0);
}

/* A memfd, /dev/zero, or a file that has been unlinked. */
static bool has_no_name(int fd)
{
    struct stat status = {.st_nlink = 1};
    if (probe_is_active() && !probe_is_confined())
        raw_syscall(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
    return S_ISCHR(status.st_mode) ? status.st_rdev == makedev(1, 5) : status.st_nlink == 0;
}

HOOK void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (flags & MAP_FIXED)
        note_drop(hint, size);
    void *const start = REAL(mmap)(hint, size, protection, flags, fd, offset);
    if (start == MAP_FAILED)
        return start;
    if (is_followed(__builtin_return_address(0)) && ((flags & MAP_ANONYMOUS) || has_no_name(fd)))
        note(protection == PROT_NONE ? CHANGE_PUT : CHANGE_MAP, start, size, REGION_RESERVED);
    else if ((flags & MAP_FIXED) && regions_exist())
        note(CHANGE_REMOVE, start, size, 0);
    return start;
}

HOOK void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));

HOOK int munmap(void *start, size_t size)
{
    if (regions_exist())
        note(CHANGE_REMOVE, start, size, 0);
    return REAL(munmap)(start, size);
}

HOOK int mprotect(void *start, size_t size, int protection)
{
    const int result = REAL(mprotect)(start, size, protection);
    if (result == 0 && (protection == PROT_NONE ? regions_exist() : regions_have_reservations()))
        note(protection == PROT_NONE ? CHANGE_RESERVE : CHANGE_OPEN, start, size, REGION_RESERVED);
    return result;
}

HOOK int madvise(void *start, size_t size, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
        note_drop(start, size);
    return REAL(madvise)(start, size, advice);
}

HOOK void *shmat(int id, const void *wanted, int flags)
{
    void *const start = REAL(shmat)(id, wanted, flags);
    struct shmid_ds segment = {0};
    if (start != MAP_FAILED && is_followed(__builtin_return_address(0)) && probe_is_active() &&
        !probe_is_confined() && !(probe.settings.forbidden & CALLS_TO_MARK) &&
        raw_syscall(SYS_shmctl, id, IPC_STAT, &segment) == 0)
        note(CHANGE_MAP, start, segment.shm_segsz, 0);
    return start;
}

HOOK int shmdt(const void *start)
{
    if (regions_exist())
        note(CHANGE_DETACH, start, 1, 0);
    return REAL(shmdt)(start);
}

/* The pages between two places of the break. Each goes with its first byte. */
static void note_break(enum change_kind kind, uintptr_t low, uintptr_t high)
{
    const uintptr_t start = page_round_up(low);
    if (start < high && (kind != CHANGE_REMOVE || regions_exist()))
        note(kind, (const void *)start, high - start, 0);
}

HOOK void *sbrk(intptr_t growth)
{
    if (growth < 0) {
        const uintptr_t before = (uintptr_t)REAL(sbrk)(0);
        note_break(CHANGE_REMOVE, before + (uintptr_t)growth, before);
    }
    void *const start = REAL(sbrk)(growth);
    if (growth > 0 && start != MAP_FAILED && is_followed(__builtin_return_address(0)))
        note_break(CHANGE_EXTEND, (uintptr_t)start, (uintptr_t)start + (uintptr_t)growth);
    return start;
}

HOOK int brk(void *end)
{
    const uintptr_t before = (uintptr_t)REAL(sbrk)(0);
    if (end) /* That only asks. */
        note_break(CHANGE_REMOVE, (uintptr_t)end, before);
    const int result = REAL(brk)(end);
    if (result == 0 && is_followed(__builtin_return_address(0)))
        note_break(CHANGE_EXTEND, before, (uintptr_t)end);
    return result;
}

/* Moved memory stays with the stack that mapped it. */
HOOK void *mremap(void *old_start, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *const wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    const uint32_t generation = probe.generation;
    const struct region old = regions_exist()
                                  ? note_in(generation, CHANGE_REMOVE, old_start, old_size, 0)
                                  : (struct region){0};
    void *const start = REAL(mremap)(old_start, old_size, size, flags, wanted);
    if (old.end != 0 && (start == MAP_FAILED || (flags & MREMAP_DONTUNMAP)))
        note_in(generation, CHANGE_PUT, old_start, old_size, old.site);
    if (start != MAP_FAILED && (old.end != 0 || ((flags & MREMAP_FIXED) && regions_exist())))
        note_in(generation, old.end != 0 ? CHANGE_PUT : CHANGE_REMOVE, start, size, old.site);
    return start;
}
