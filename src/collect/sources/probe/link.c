#include "collect/sources/probe/link.h"

#include "unwind/unwind.h"

/* NULL if the arena has no room for one. */
static char *module_log(const struct probe_link *link)
{
    return link->sites ? (char *)link->arena + link->arena_size - MODULE_LOG_BYTES : NULL;
}

static void log_module(struct probe_link *link, const void *record, uint64_t size)
{
    char *const log = module_log(link);
    if (!log || link->module_log_bytes + sizeof size + size > MODULE_LOG_BYTES)
        return;
    memcpy(log + link->module_log_bytes + sizeof size, record, size);
    memcpy(log + link->module_log_bytes, &size, sizeof size);
    link->module_log_bytes += sizeof size + size;
}

void link_add_module(struct process *process, const void *record, size_t n_words, uid_t user,
                     int offered)
{
    struct probe_link *const link = process->probe;
    const struct module_record *module = record;
    const size_t size = n_words * sizeof(uint64_t);
    if (size <= sizeof *module || !memchr(module->path, '\0', size - sizeof *module) ||
        module->id == 0 || module->id >= ARENA_MAX_MODULES ||
        module->identity.build_id_size > IMAGE_MAX_BUILD_ID)
        return;
    while (link->modules.count <= module->id)
        if (!vec_push(&link->modules, NULL))
            return;
    struct binary **const slot = &link->modules.items[module->id];
    if (*slot)
        return;
    *slot = binaries_acquire(&process->collector->binaries, process->pid, user, module,
                             module->id == MODULE_ID_EXECUTABLE ? offered : -1);
    if (*slot && process->cpu_clock)
        log_module(link, record, size);
}

/* Each record is logged again, at its place or before it. */
void link_read_module_log(struct process *process, uid_t user)
{
    const char *const log = module_log(process->probe);
    uint64_t record[RING_MAX_PAYLOAD_WORDS];
    uint64_t size;
    for (size_t at = 0; log && at + sizeof size <= MODULE_LOG_BYTES; at += sizeof size + size) {
        memcpy(&size, log + at, sizeof size);
        if (size == 0 || size > sizeof record || size > MODULE_LOG_BYTES - at - sizeof size)
            return;
        link_add_module(process, memcpy(record, log + at + sizeof size, size),
                        size / sizeof *record, user, -1);
    }
}

size_t link_stack(struct process *process, struct packed_stack stack,
                  struct frame frames[PROCESS_MAX_FRAMES])
{
    struct collector *const collector = process->collector;
    struct arena *const arena = process->probe->arena;
    struct interpreter_place *const told = &arena->advice.interpreter;
    const struct function_table *functions =
        process->probe->sites ? (void *)((char *)arena + functions_offset(&collector->settings))
                              : NULL;
    size_t n_frames = 0;

    for (size_t i = 0; i < stack.count; i++) {
        const uint64_t id = stack.frames[i] >> UNWIND_ADDRESS_BITS;
        const uint64_t address = unwind_frame(0, stack.frames[i]);
        struct binary *const binary =
            id < process->probe->modules.count ? process->probe->modules.items[id] : NULL;

        if (id == 0) {
            frames[n_frames++] = process_generated_frame(process, address, stack.is_old);
        } else if (id == FUNCTION_MODULE_ID) {
            frames[n_frames++] = collector_interpreted_frame(
                collector, function_describe(functions, stack.frames[i]));
        } else if (!binary) {
            frames[n_frames++] = frame_named(NAME_UNKNOWN);
        } else if (!binary->is_probe || collector->keeps_own_frames) {
            if (!binary->sampled)
                binaries_keep(&collector->binaries, binary);
            if (binary_has_interpreter(binary) && told->module_id == 0) {
                told->state = binary->interpreter.opened.state;
                told->version = binary->interpreter.version;
                told->module_id = id;
            }

            frames[n_frames++] = (struct frame){address, binary->number, FRAME_NATIVE};
        }
    }
    if (stack.truncated || (n_frames == 0 && stack.count > 0))
        frames[n_frames++] = frame_named(NAME_TRUNCATED);
    return n_frames;
}
