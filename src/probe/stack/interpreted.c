#include "probe/stack/interpreted.h"

#include "probe/ledger.h"
#include "probe/lookup.h"
#include "probe/stack/modules.h"
#include "probe/thread/slots.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

_Static_assert(sizeof(struct interpreter_room) <= SIGNAL_STACK_BYTES, "it fits a slot");
_Static_assert((int)INTERPRETER_MAX_FRAMES == ARENA_MAX_FRAMES, "they share an array");

enum { UNOPENED, OPENED, REFUSED };

static struct interpreter_place place;
static struct interpreter interpreter; /* Threads that open it at once write the same. */
static _Atomic int status;
/* Zero in a forked child, which has no table. */
static struct {
    _Alignas(MAX_PAGE_BYTES) struct function_table *_Atomic table;
} functions PROBE_TABLE;
static PROBE_LOCAL uint64_t hint;

void interpreted_start(void)
{
    /* The last recording's table would keep its whole arena alive. A handler may still be in it. */
    struct function_table *const old = functions.table;
    if (old) {
        functions.table = NULL;
        raw_syscall(SYS_mmap, old, FUNCTION_TABLE_BYTES, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    /* Later objects may be unloaded meanwhile. */
    for (const struct link_map *object = _r_debug.r_map;
         object && place.module_id == 0 && modules_id_at(object->l_ld) != 0;
         object = object->l_next) {
        const char *const state = lookup_in(object, INTERPRETER_STATE_SYMBOL);
        const char *const version = state ? lookup_in(object, INTERPRETER_VERSION_SYMBOL) : NULL;
        if (version) {
            place.state = (uintptr_t)state - object->l_addr;
            place.version = (uintptr_t)version - object->l_addr;
            place.module_id = modules_id_at(state);
        }
    }
}

uint16_t interpreted_module(void)
{
    const struct interpreter_place *told = &probe.arena->advice.interpreter;
    if (place.module_id == 0 && probe_is_active() && told->module_id != 0) {
        place.state = told->state;
        place.version = told->version;
        place.module_id = told->module_id;
    }
    return status == REFUSED ? 0 : (uint16_t)place.module_id;
}

struct interpreter_room *interpreted_borrow_room(void)
{
    struct thread *const slot = slots_borrow();
    return slot ? thread_signal_stack(slot) : NULL;
}

void interpreted_give_room_back(struct interpreter_room *room)
{
    slots_give_back((struct thread *)((char *)room + SIGNAL_STACK_BYTES + WORK_STACK_BYTES));
}

/* The kernel copies from the local side as from any argument, and pins each part of the remote
 * side. So writing to ourselves gathers many parts far quicker than reading would. */
static size_t gather(void *context, const struct iovec *parts, size_t count, void *out)
{
    const struct interpreted_stack *stack = context;
    const uintptr_t first = (uintptr_t)parts->iov_base;
    if (count == 1 && first >= stack->direct_start && first < stack->direct_end &&
        parts->iov_len <= stack->direct_end - first) {
        memcpy(out, parts->iov_base, parts->iov_len);
        return parts->iov_len;
    }
    struct iovec to = {out, 0};
    for (size_t i = 0; i < count; i++) {
        to.iov_len += parts[i].iov_len;
        /* The kernel would refuse the whole call. */
        if ((uintptr_t)parts[i].iov_base >> UNWIND_ADDRESS_BITS) {
            to.iov_len -= parts[i].iov_len;
            count = i;
        }
        __builtin_prefetch(parts[i].iov_base);
    }
    const long size =
        raw_syscall(SYS_process_vm_writev, stack->thread->tid, parts, count, &to, 1, 0);
    if (size == -EPERM || size == -ENOSYS)
        probe.settings.forbidden |= CALLS_FOR_INTERPRETER;
    return size > 0 ? (size_t)size : 0;
}

static bool is_unchanged(void *context, uint64_t start, uint64_t end)
{
    const struct interpreted_stack *stack = context;
    const uint64_t offset = start - stack->copy->origin.sp, size = end - start;
    /* The work that needs it has yet to merge anything. */
    void *const now = stack->room->merged;
    return offset <= stack->copy->size && size <= stack->copy->size - offset &&
           size <= sizeof stack->room->merged &&
           gather(context, &(struct iovec){(void *)start, size}, 1, now) == size &&
           memcmp(now, stack->copy->bytes + offset, size) == 0;
}

/* It lies after the sites, and is reached as they are (ledger.c). */
static struct function_table *map_functions(void)
{
    const size_t skipped = sites_capacity(&probe.settings);
    const long mapped =
        !probe.has_sites || !ledger_wipe_on_fork(&functions, sizeof functions)
            ? -ENOMEM
            : raw_syscall(SYS_mremap, (char *)probe.arena + sites_offset(&probe.settings), 0,
                          skipped + FUNCTION_TABLE_BYTES, MREMAP_MAYMOVE);
    if (raw_failed(mapped))
        return NULL;
    struct function_table *const table = (void *)(mapped + (long)skipped);
    struct function_table *other = NULL;
    raw_syscall(SYS_munmap, mapped, skipped);
    raw_syscall(SYS_madvise, table, FUNCTION_TABLE_BYTES, MADV_DONTFORK);
    if (atomic_compare_exchange_strong(&functions.table, &other, table))
        return table;
    raw_syscall(SYS_munmap, table, FUNCTION_TABLE_BYTES);
    return other;
}

struct unwind_result interpreted_add_frames(struct interpreted_stack *stack, uint64_t *frames,
                                            struct unwind_result native)
{
    /* The child of a raw fork has its parent's thread id, so `gather` would write to the parent. */
    if (!functions.table && !probe_owns_process())
        return native;
    struct interpreter_walk walk = {.interpreter = &interpreter,
                                    .memory = {gather, stack, stack->bias},
                                    .module_id = (uint16_t)place.module_id,
                                    .tid = (uint64_t)stack->thread->tid,
                                    .handle = pthread_self(),
                                    .hint = &hint,
                                    .room = stack->room,
                                    .is_unchanged = stack->copy ? is_unchanged : NULL};
    if (status == UNOPENED && !(probe.settings.forbidden & CALLS_FOR_INTERPRETER))
        status = interpreter_open(&interpreter, &walk.memory, place.state, place.version) ? OPENED
                                                                                          : REFUSED;
    const bool may_read = !(probe.settings.forbidden & CALLS_FOR_INTERPRETER);
    walk.functions = may_read && status == OPENED ? functions.table ?: map_functions() : NULL;
    if (!walk.functions) {
        if (!may_read || status == OPENED)
            probe_count(COUNTER_UNREAD_INTERPRETER, 1);
        return native;
    }
    const struct interpreter_result result = interpreter_add_frames(&walk, frames, native);
    if (result.lacks_names)
        probe_count(COUNTER_UNNAMED_FUNCTIONS, 1);
    return result.stack;
}
