#include "probe/stack/walk.h"

#include "probe/stack/interpreted.h"
#include "probe/stack/modules.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

enum {
    CHUNK_BYTES = 1024, /* Divides a page, so a chunk is readable whole or not at all. */
    /* The loader's entry code calls constructors within this distance of the first stack pointer.
     */
    ENTRY_FRAME_BYTES = 64,
};

extern void *__libc_stack_end;

static _Alignas(MIN_PAGE_BYTES) struct unwind_cache cache PROBE_TABLE;

struct walk {
    const struct thread *thread;
    const struct stack_copy *copy; /* Or NULL. */
    struct module_search modules;
    uint16_t interpreter_id; /* Of its module, or 0. */
    bool has_met_interpreter;
    uint64_t interpreter_bias;

    uintptr_t good_page; /* A page of the thread's stack that proved readable. */
    uintptr_t chunk_address;
    uint8_t chunk[CHUNK_BYTES];
};

/* The kernel reads the new mask before it looks at `how`. */
static bool is_readable(uintptr_t page)
{
    return page != 0 &&
           raw_syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

/* Another thread could unmap such memory right after a check, so the kernel does the copying. */
static bool load_chunk(struct walk *walk, uintptr_t address)
{
    const struct iovec to = {walk->chunk, CHUNK_BYTES};
    const struct iovec from = {(void *)address, CHUNK_BYTES};
    long copied = raw_syscall(SYS_process_vm_readv, walk->thread->tid, &to, 1, &from, 1, 0);
    if ((copied == -ENOSYS || copied == -EPERM) && is_readable(address)) {
        memcpy(walk->chunk, from.iov_base, CHUNK_BYTES);
        copied = CHUNK_BYTES;
    }
    walk->chunk_address = copied == CHUNK_BYTES ? address : 0;
    return copied == CHUNK_BYTES;
}

/* Returns where the bytes from `address` to the end of its chunk can be read, or NULL. */
static const uint8_t *reach(struct walk *walk, uintptr_t address)
{
    const uintptr_t page = address & ~(uintptr_t)(MIN_PAGE_BYTES - 1);
    const uintptr_t chunk = address & ~(uintptr_t)(CHUNK_BYTES - 1);

    if (page == 0)
        return NULL;
    /* The thread's own stack cannot vanish under us, but the host may have put guards in it. */
    if (address >= walk->thread->stack_start && address < walk->thread->stack_end) {
        if (page != walk->good_page && !is_readable(page))
            return NULL;
        walk->good_page = page;
        return (const uint8_t *)address;
    }
    if (chunk != walk->chunk_address && !load_chunk(walk, chunk))
        return NULL;
    return walk->chunk + (address - chunk);
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct walk *walk = context;
    const struct stack_copy *copy = walk->copy;
    if (copy && address >= walk->thread->stack_start && address < walk->thread->stack_end) {
        const uint64_t offset = address - copy->origin.sp;
        return offset <= copy->size && size <= copy->size - offset &&
               memcpy(out, copy->bytes + offset, size);
    }
    if (modules_can_read(address, size))
        return memcpy(out, (const void *)address, size);
    while (size > 0) {
        const size_t room = CHUNK_BYTES - address % CHUNK_BYTES;
        const size_t part = size < room ? size : room;
        const uint8_t *bytes = reach(context, address);
        if (!bytes)
            return false;
        out = mempcpy(out, bytes, part);
        address += part;
        size -= part;
    }
    return true;
}

static const struct unwind_module *find_module(void *context, uint64_t pc, bool guessed)
{
    struct walk *const walk = context;
    /* A copy's module may have been unloaded since. */
    const struct unwind_module *module = modules_find(&walk->modules, pc, guessed || walk->copy);
    if (module && module->id == walk->interpreter_id) {
        walk->has_met_interpreter = true;
        walk->interpreter_bias = module->bias;
    }
    return module;
}

static void begin_walk(struct walk *walk, const struct thread *thread,
                       const struct stack_copy *copy)
{
    walk->thread = thread;
    walk->copy = copy;
    walk->good_page = walk->chunk_address = walk->interpreter_id = 0;
    walk->has_met_interpreter = false;

    modules_begin_search(&walk->modules);
}

static struct stack_walk capture(const struct thread *thread,
                                 const struct unwind_registers *registers,
                                 const struct stack_copy *copy, uint64_t *frames)
{
    struct walk walk;
    begin_walk(&walk, thread, copy);

    struct unwind_space space = {
        .find_module = find_module,
        .read = read_memory,
        .context = &walk,
        .root_start = (uintptr_t)__libc_stack_end - ENTRY_FRAME_BYTES,
        .root_end = (uintptr_t)__libc_stack_end + ENTRY_FRAME_BYTES,
        .cache = &cache,
    };
    const uint64_t sp = registers->values[UNWIND_SP];
    if (!copy && sp >= thread->stack_start && sp < thread->stack_end) {
        space.direct_start = sp;
        space.direct_end = thread->stack_end;
    }

    walk.interpreter_id = interpreted_module();
    struct interpreter_room *const room = walk.interpreter_id ? interpreted_borrow_room() : NULL;
    space.stack_pointers = room ? room->stack_pointers : NULL;
    struct unwind_result result = unwind_stack(&space, registers, frames, ARENA_MAX_FRAMES);
    if (room && walk.has_met_interpreter)
        result = interpreted_add_frames(
            &(struct interpreted_stack){thread, copy, walk.interpreter_bias, space.direct_start,
                                        space.direct_end, room},
            frames, result);
    if (room)
        interpreted_give_room_back(room);

    return (struct stack_walk){result.n_frames, result.end != UNWIND_ROOT,
                               !modules_end_search(&walk.modules)};
}

struct stack_walk stack_capture(const struct thread *thread,
                                const struct unwind_registers *registers, uint64_t *frames)
{
    return capture(thread, registers, NULL, frames);
}

struct stack_walk stack_capture_from(const struct thread *thread, const struct stack_origin *origin,
                                     const struct stack_copy *copy, uint64_t *frames)
{
    struct unwind_registers registers;
    arch_origin_registers(copy ? &copy->origin : origin, &registers);
    return capture(thread, &registers, copy, frames);
}

bool stack_copy(const struct thread *thread, const struct stack_origin *origin,
                struct stack_copy *copy)
{
    const uintptr_t sp = origin->sp;
    if (sp < thread->stack_start || sp >= thread->stack_end)
        return false;
    uintptr_t end =
        thread->stack_end - sp < STACK_COPY_BYTES ? thread->stack_end : sp + STACK_COPY_BYTES;
    for (uintptr_t page = (sp | (MIN_PAGE_BYTES - 1)) + 1; page < end; page += MIN_PAGE_BYTES)
        if (!is_readable(page))
            end = page;
    copy->origin = *origin;
    copy->size = end - sp;
    memcpy(copy->bytes, (const void *)sp, copy->size);
    return true;
}

struct unwind_function stack_find_callee(const struct thread *thread, uintptr_t return_address)
{
    struct walk walk;
    begin_walk(&walk, thread, NULL);
    const struct unwind_function callee = unwind_find_callee(
        &(struct unwind_space){.find_module = find_module, .read = read_memory, .context = &walk},
        return_address);
    modules_end_search(&walk.modules);
    return callee;
}

bool stack_read(const struct thread *thread, const void *from, void *out, size_t size)
{
    struct walk walk;
    begin_walk(&walk, thread, NULL);
    return read_memory(&walk, (uintptr_t)from, out, size);
}

struct stack_walk stack_of_function(const void *function, uint64_t *frames)
{
    struct module_search search;
    modules_begin_search(&search);
    const struct unwind_module *module = modules_find(&search, (uintptr_t)function, true);
    if (module)
        frames[0] = unwind_frame(module->id, (uintptr_t)function - module->bias);
    return (struct stack_walk){module != NULL, module != NULL, !modules_end_search(&search)};
}
