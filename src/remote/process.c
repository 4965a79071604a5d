#include "remote/process.h"

#include "base/clock.h"
#include "remote/interpreted.h"
#include "remote/modules.h"
#include "sys/machine.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A stack that keeps leading nowhere must not have the map read over and over. */
#define FRUITLESS_PAUSE_NS NS_PER_SECOND

enum { CACHED_PAGES = 16, MAX_WALK_MODULES = 128, ENTRY_FRAME_BYTES = 64 };

struct remote_process {
    pid_t pid;
    struct binaries *binaries;
    bool keeps_probe_frames;
    struct remote_modules modules;
    bool is_current, is_followed;
    int64_t next_search_ns;
    struct interpreted_threads *interpreted; /* NULL until it is needed. */
};

/* One walk of one stack. */
struct reading {
    struct remote_process *remote;
    pid_t tid;
    bool denied;
    const struct stack_top *top; /* Or NULL. */
    uint64_t sp;
    uint64_t futex; /* That a sleeper waits for, or 0. */

    uint64_t page_ends[CACHED_PAGES]; /* 0 for an empty place. */
    const struct remote_module *modules[MAX_WALK_MODULES];
    size_t n_modules;
};

struct remote_process *remote_open(pid_t pid, struct binaries *binaries, bool keeps_probe_frames)
{
    struct remote_process *const remote = malloc(sizeof *remote);
    if (remote)
        *remote = (struct remote_process){
            .pid = pid, .binaries = binaries, .keeps_probe_frames = keeps_probe_frames};
    return remote;
}

void remote_close(struct remote_process *remote)
{
    if (!remote)
        return;
    remote_modules_free(&remote->modules, remote->binaries);
    free(remote->interpreted);
    free(remote);
}

void remote_libraries_changed(struct remote_process *remote)
{
    remote->is_current &= remote->is_followed;
}

void remote_lose_track(struct remote_process *remote)
{
    remote->is_current = false;
}

static void update_modules(struct remote_process *remote, pid_t tid)
{
    if (!remote->is_current)
        remote->is_current = remote_modules_read(&remote->modules, remote->binaries, tid);
}

void remote_follow(struct remote_process *remote)
{
    remote->is_current = false;
    remote->is_followed = true;
    update_modules(remote, remote->pid);
}

void remote_follow_exec(struct remote_process *remote)
{
    remote_modules_free(&remote->modules, remote->binaries);
    remote->is_current = remote->is_followed = true;
}

void remote_follow_fork(struct remote_process *remote, const struct remote_process *parent)
{
    remote_follow_exec(remote);
    remote_modules_copy(&remote->modules, &parent->modules);
    remote->is_current = parent->is_current;
}

void remote_follow_mapping(struct remote_process *remote, pid_t relative, uid_t user,
                           const struct mapping *code)
{
    remote->is_current &=
        remote_modules_add(&remote->modules, remote->binaries, remote->pid, relative, user, code);
}

void remote_prepare(struct remote_process *remote, pid_t tid)
{
    update_modules(remote, tid);
    vec_for_each (module, &remote->modules.loaded)
        remote_tables_attach(module->tables, module->binary->file, &module->unwind);
}

bool remote_has_interpreter(struct remote_process *remote)
{
    vec_for_each (module, &remote->modules.loaded)
        if (binary_has_interpreter(module->binary))
            return true;
    return false;
}

struct binary *remote_locate(struct remote_process *remote, uint64_t address, uint64_t *elf_address)
{
    update_modules(remote, remote->pid);
    const struct remote_module *module = NULL;
    vec_for_each (other,
                  &remote->modules.loaded) /* The last, since one may lie in another's gap. */
        if (address >= other->start && address < other->end)
            module = other;
    if (!module)
        return NULL;
    *elf_address = address - module->unwind.bias;
    return module->binary;
}

bool remote_read_memory(pid_t tid, uint64_t address, void *out, size_t size)
{
    const struct iovec local = {out, size};
    const struct iovec remote = {(void *)address, size};
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* Code is read from its file, since the process of a copied stack may have ended. Its data has
 * moved on, and is not read at all. */
static bool read_code_page(const struct reading *reading, uint64_t start, uint8_t *page)
{
    const struct remote_modules *modules = &reading->remote->modules;
    const struct remote_module *module = remote_modules_find(modules, start);
    const struct held_file *file = module ? module->binary->file : NULL;
    for (size_t i = 0; file && file->fd >= 0 && i < file->headers.n_code; i++) {
        const Elf64_Phdr *code = &file->headers.code[i];
        const uint64_t address = start - module->unwind.bias;
        if (address + MIN_PAGE_BYTES > code->p_vaddr && address < code->p_vaddr + code->p_filesz)
            return pread(file->fd, memset(page, 0, MIN_PAGE_BYTES), MIN_PAGE_BYTES,
                         (off_t)(address - code->p_vaddr + code->p_offset)) > 0;
    }
    return (module || remote_modules_is_other_code(modules, start)) &&
           remote_read_memory(reading->tid, start, page, MIN_PAGE_BYTES);
}

static const uint8_t *read_page(struct reading *reading, uint64_t start)
{
    static uint8_t pages[CACHED_PAGES][MIN_PAGE_BYTES];
    const size_t place = start / MIN_PAGE_BYTES % CACHED_PAGES;
    const uint64_t last = start + MIN_PAGE_BYTES - 1;

    if (reading->page_ends[place] != last) {
        reading->page_ends[place] = 0;
        if (!(reading->top
                  ? read_code_page(reading, start, pages[place])
                  : remote_read_memory(reading->tid, start, pages[place], MIN_PAGE_BYTES))) {
            reading->denied |= errno == EPERM;
            return NULL;
        }
        reading->page_ends[place] = last;
    }
    return pages[place];
}

static bool read_cached(void *context, uint64_t address, void *out, size_t size)
{
    const struct reading *reading = context;
    const uint64_t depth = address - reading->sp;
    if (reading->top && depth < reading->top->size)
        return size <= reading->top->size - depth && memcpy(out, reading->top->bytes + depth, size);
    for (size_t done = 0; done < size;) {
        const size_t offset = (address + done) % MIN_PAGE_BYTES;
        const size_t part =
            size - done < MIN_PAGE_BYTES - offset ? size - done : MIN_PAGE_BYTES - offset;
        const uint8_t *const page = read_page(context, address + done - offset);
        if (!page)
            return false;
        memcpy((uint8_t *)out + done, page + offset, part);
        done += part;
    }
    return true;
}

static const struct unwind_module *find_module(void *context, uint64_t pc, bool guessed)
{
    struct reading *const reading = context;
    struct remote_module *const module = remote_modules_find(&reading->remote->modules, pc);

    (void)guessed;
    if (!module)
        return NULL;
    for (size_t i = 0; i < reading->n_modules; i++)
        if (reading->modules[i] == module)
            return &module->unwind;
    if (reading->n_modules == MAX_WALK_MODULES)
        return NULL;
    reading->modules[reading->n_modules++] = module;
    remote_tables_attach(module->tables, module->binary->file, &module->unwind);
    return &module->unwind;
}

static struct binary *binary_of(const struct reading *reading, uint64_t id)
{
    for (size_t i = 0; i < reading->n_modules; i++)
        if (reading->modules[i]->unwind.id == id)
            return reading->modules[i]->binary;
    return NULL;
}

/* Returns false if the stack passes through memory that was not code when the map was read. */
static bool walk(struct reading *reading, const struct unwind_registers *registers,
                 struct remote_stack *stack)
{
    struct remote_process *const remote = reading->remote;
    const uint64_t root = reading->top ? reading->top->root : 0;
    const struct unwind_space space = {.find_module = find_module,
                                       .read = read_cached,
                                       .context = reading,
                                       .root_start = root ? root - ENTRY_FRAME_BYTES : 0,
                                       .root_end = root ? root + ENTRY_FRAME_BYTES : 0,
                                       .cache = remote_tables_cache(),
                                       .frame_sizes = remote_tables_frame_sizes(),
                                       .stack_pointers = interpreted_stack_pointers()};
    uint64_t packed[REMOTE_MAX_FRAMES];
    bool all_known = true;

    update_modules(remote, reading->tid);
    reading->n_modules = 0;
    struct unwind_result result = unwind_stack(&space, registers, packed, REMOTE_MAX_FRAMES);
    size_t at = 0;
    while (at < reading->n_modules && !binary_has_interpreter(reading->modules[at]->binary))
        at++;
    stack->lacks_interpreted =
        at < reading->n_modules &&
        !interpreted_add_frames(&remote->interpreted,
                                &(struct interpreted_thread){
                                    remote->pid, reading->top ? reading->top->tid : reading->tid,
                                    reading->modules[at], reading->top, reading->futex},
                                packed, &result);

    stack->truncated = result.end != UNWIND_ROOT;
    stack->n_frames = 0;
    for (size_t i = 0; i < result.n_frames; i++) {
        struct binary *const binary = binary_of(reading, packed[i] >> UNWIND_ADDRESS_BITS);
        const uint64_t address = unwind_frame(0, packed[i]);
        if (packed[i] >> UNWIND_ADDRESS_BITS == FUNCTION_MODULE_ID) {
            stack->frames[stack->n_frames++] = (struct frame){address, 0, FRAME_NAMED};
        } else if (!binary) {
            all_known &= address == 0 || remote_modules_is_other_code(&remote->modules, address);
            stack->frames[stack->n_frames++] = (struct frame){address, 0, FRAME_GENERATED};
        } else if (!binary->is_probe || remote->keeps_probe_frames) {
            if (!binary->sampled)
                binaries_keep(remote->binaries, binary);
            stack->frames[stack->n_frames++] =
                (struct frame){address, binary->number, FRAME_NATIVE};
        }
    }
    for (size_t i = 0; i < reading->n_modules; i++)
        remote_tables_rest(reading->modules[i]->tables);
    return all_known;
}

/* Returns false if the kernel refused to show the memory. */
static bool unwind(struct remote_process *remote, pid_t tid, uint64_t futex,

                   const struct unwind_registers *registers, struct remote_stack *stack)
{
    struct reading reading = {.remote = remote, .tid = tid, .futex = futex};

    if (!walk(&reading, registers, stack) && !remote->is_followed &&
        clock_ns(CLOCK_MONOTONIC) >= remote->next_search_ns) {
        remote->is_current = false;
        if (!walk(&reading, registers, stack))
            remote->next_search_ns = clock_ns(CLOCK_MONOTONIC) + FRUITLESS_PAUSE_NS;
    }
    return !reading.denied;
}

bool remote_unwind_copy(struct remote_process *remote, const struct unwind_registers *registers,
                        const struct stack_top *top, struct remote_stack *stack)
{
    struct reading reading = {
        .remote = remote, .tid = remote->pid, .top = top, .sp = registers->values[UNWIND_SP]};
    walk(&reading, registers, stack);
    remote->is_current = true; /* A map that is gone is not tried again. */
    return remote_modules_find(&remote->modules, registers->pc) ||
           remote_modules_is_other_code(&remote->modules, registers->pc);
}

void remote_unwind(struct remote_process *remote, pid_t tid,
                   const struct unwind_registers *registers, struct remote_stack *stack)
{
    unwind(remote, tid, 0, registers, stack);
}

enum remote_result remote_read_sleeper(struct remote_process *remote, pid_t tid,
                                       const struct remote_files *kept,
                                       struct remote_sleeper *sleeper)
{
    struct remote_schedule before;
    struct remote_call again;

    if (!remote_thread_schedule(remote->pid, tid, kept, &before))
        return REMOTE_GONE;
    enum remote_result result = remote_thread_call(remote->pid, tid, kept, &sleeper->call);
    if (result != REMOTE_OK)
        return result;

    const struct unwind_registers registers = {
        .pc = sleeper->call.pc, .values[UNWIND_SP] = sleeper->call.sp, .known = 1U << UNWIND_SP};
    if (!unwind(remote, tid, sleeper->call.number == SYS_futex ? sleeper->call.arguments[0] : 0,
                &registers, &sleeper->stack))
        return REMOTE_DENIED;

    if (!remote_thread_schedule(remote->pid, tid, kept, &sleeper->schedule))
        return REMOTE_GONE;
    if (before.n_runs != 0)
        return sleeper->schedule.n_runs == before.n_runs ? REMOTE_OK : REMOTE_RUNNING;
    /* With no counts, the best evidence is that it is still in the same place. */
    result = remote_thread_call(remote->pid, tid, kept, &again);
    return result == REMOTE_OK && memcmp(&again, &sleeper->call, sizeof again) != 0 ? REMOTE_RUNNING
                                                                                    : result;
}
