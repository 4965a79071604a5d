/* Gives a dump's frames and locks their names. No thread is stopped meanwhile. */
#include "remote/dump/dump.h"

#include "symbols/symbols.h"

/* NULL if the file cannot be read. */
static struct symbolizer *symbolizer_of(struct binary *binary)
{
    if (!binary->symbolizer && binary->fd >= 0)
        symbolizer_open(binary->fd, binary->path, &binary->symbolizer, NULL);
    return binary->symbolizer;
}

/* A copy that lasts as long as the dump, or NULL. */
static const char *keep(struct dump *dump, const char *text)
{
    const uint32_t id = interner_add_text(&dump->texts, text);
    return id != INTERNER_NONE ? interner_text(&dump->texts, id) : NULL;
}

static bool name_frame(struct dump *dump, struct dump_stack *stack, struct frame raw)
{
    struct binary *const binary =
        raw.source < dump->binaries.all.count ? dump->binaries.all.items[raw.source] : NULL;
    struct dump_frame frame = {"[unknown]", "", binary ? binary->path : "", .address = raw.address};
    const struct symbol_frame *found;

    if (!binary || !symbolizer_of(binary))
        return vec_push(&stack->frames, frame);
    const size_t count = symbolizer_lookup(binary->symbolizer, raw.address, &found);
    for (size_t i = 0; i < count; i++) {
        frame.function = keep(dump, found[i].name);
        frame.file = keep(dump, found[i].file);
        frame.line = found[i].line;
        frame.inlined = i + 1 < count;
        if (!frame.function || !frame.file || !vec_push(&stack->frames, frame))
            return false;
    }
    return count > 0;
}

bool dump_name_stacks(struct dump *dump)
{
    vec_for_each (stack, &dump->stacks)
        vec_for_each (raw, &stack->raw)
            if (!name_frame(dump, stack, *raw))
                return false;
    return true;
}

static const char *variable_at(struct dump *dump, uint64_t address)
{
    uint64_t elf_address;
    struct binary *const binary = remote_locate(dump->remote, address, &elf_address);
    return binary && symbolizer_of(binary) ? symbolizer_variable(binary->symbolizer, elf_address)
                                           : NULL;
}

void dump_name_locks(struct dump *dump)
{
    vec_for_each (thread, &dump->threads) {
        if (thread->wait.address == 0)
            continue;
        const struct dump_thread *first = dump->threads.items;
        while (first->wait.address != thread->wait.address)
            first++;
        thread->wait.variable =
            first == thread ? variable_at(dump, thread->wait.address) : first->wait.variable;
    }
}
