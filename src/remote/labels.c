#include "remote/labels.h"

#include "arena/layout.h"
#include "arena/settings.h"
#include "base/text.h"
#include "proc/maps.h"
#include "proc/thread.h"
#include "remote/process.h"

#include <sys/uio.h>
#include <unistd.h>

/* Stops at the first mapping of the start of an arena's file. */
static bool find_arena(const struct mapping *mapping, void *start)
{
    if (mapping->offset != 0 || !text_starts_with(mapping->path, SETTINGS_ARENA_PATH_PREFIX))
        return true;
    *(uint64_t *)start = mapping->start;
    return false;
}

uint64_t remote_labels_offset(pid_t pid)
{
    uint64_t arena = 0;
    maps_visit(pid, find_arena, &arena);
    uint64_t offset;
    return arena != 0 && remote_read_memory(pid, arena + offsetof(struct arena, labels_offset),
                                            &offset, sizeof offset)
               ? offset
               : 0;
}

#if defined(__x86_64__)

/* The descriptor begins with its own address. 0 if not found. */
static uint64_t find_thread_pointer(pid_t tid)
{
    enum { DESCRIPTOR_ALIGNMENT = 64, SEARCHED_BYTES = 1024 };
    const uint64_t list = remote_thread_robust_list(tid);
    if (list < SEARCHED_BYTES)
        return 0;
    const uint64_t end = list & -(uint64_t)DESCRIPTOR_ALIGNMENT;
    for (uint64_t at = end, word; end - at < SEARCHED_BYTES; at -= DESCRIPTOR_ALIGNMENT)
        if (remote_read_memory(tid, at, &word, sizeof word) && word == at)
            return at;
    return 0;
}

#else

/* The descriptor ends at the thread pointer, and has nothing to know it by. So it is taken to be as
 * large as our own. Under another glibc, what is then read fails the check of its hash. */
static uint64_t find_thread_pointer(pid_t tid)
{
    const uint64_t list = remote_thread_robust_list(tid), own_list = remote_thread_robust_list(0);
    return list && own_list ? list + ((uint64_t)__builtin_thread_pointer() - own_list) : 0;
}

#endif

bool remote_labels_read(pid_t tid, uint64_t offset, uint64_t *pointer, struct label_text *labels)
{
    uint64_t address;
    labels->size = 0;
    if (*pointer == 0)
        *pointer = find_thread_pointer(tid);
    if (*pointer == 0 || !remote_read_memory(tid, *pointer + offset, &address, sizeof address))
        return false;
    if (address == 0)
        return true;

    /* The read is cut short where a small set ends its mapping. */
    struct wick_labels head;
    const struct iovec local[] = {{&head, sizeof head}, {labels->bytes, LABELS_MAX_BYTES}};
    const struct iovec remote = {(void *)address, sizeof head + LABELS_MAX_BYTES};
    const ssize_t size = process_vm_readv(tid, local, 2, &remote, 1, 0);
    if (size < (ssize_t)sizeof head || head.size > (size_t)size - sizeof head ||
        head.identity != labels_hash(labels->bytes, head.size))
        return false;
    labels->size = head.size;
    return true;
}
