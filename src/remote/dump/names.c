/* Gives a dump's frames and locks their names. No thread is stopped meanwhile. */
#include "remote/dump/dump.h"

/* A copy that lasts as long as the dump, or NULL. */
static const char *keep(struct dump *dump, const char *text)
{
    const uint32_t id = interner_add_text(&dump->texts, text);
    return id != INTERNER_NONE ? interner_text(&dump->texts, id) : NULL;
}

static bool name_frame(struct dump *dump, struct dump_stack *stack, struct frame raw,
                       struct dispatch_filter *filter, bool hides)
{
    struct binary *const binary =
        raw.type == FRAME_NATIVE ? dump->binaries.all.items[raw.owner] : NULL;
    struct dump_frame frame = {"[unknown]", "", binary ? binary_path(binary) : "",
                               .address = raw.address};
    if (raw.type == FRAME_NAMED) {
        const struct function_line place = remote_describe_function(raw);
        frame = (struct dump_frame){keep(dump, place.name), keep(dump, place.file), "",
                                    .line = place.line};
        dispatch_filter_hides(filter, *place.file ? ROLE_INTERPRETED : ROLE_OTHER);
        return frame.function && frame.file && vec_push(&stack->frames, frame);
    }
    struct binary_view view = {0};
    const struct symbol_frame *found = NULL;
    const size_t count = binary && binary_view_open(&view, binary)
                             ? namer_look_up(dump->namer, &view, raw.address, &found)
                             : 0;
    binary_view_close(&view);
    if (dispatch_filter_hides(filter,
                              hides && count > 0 && binary_has_interpreter(binary)
                                  ? frame_role_in_interpreter(found[count - 1].name, frame.binary)
                                  : ROLE_OTHER))
        return true;
    frame.binary = keep(dump, frame.binary);
    if (count == 0 || !frame.binary)
        return frame.binary && vec_push(&stack->frames, frame);

    for (size_t i = 0; i < count; i++) {
        frame.function = keep(dump, found[i].name);
        frame.file = keep(dump, found[i].file);
        frame.line = found[i].line;
        frame.inlined = i + 1 < count;
        if (!frame.function || !frame.file || !vec_push(&stack->frames, frame))
            return false;
    }
    return true;
}

bool dump_name_stacks(struct dump *dump)
{
    vec_for_each (stack, &dump->stacks) {
        struct dispatch_filter filter = {0};
        bool hides = false;
        vec_for_each (raw, &stack->raw)
            hides |= raw->type == FRAME_NAMED && !dump->keeps_dispatch_frames;
        vec_for_each (raw, &stack->raw)
            if (!name_frame(dump, stack, *raw, &filter, hides))
                return false;
    }

    return true;
}

static const char *variable_at(struct dump *dump, uint64_t address)
{
    uint64_t elf_address;
    struct binary *const binary = remote_locate(dump->remote, address, &elf_address);
    struct binary_view view = {0};
    const char *name = binary && binary_view_open(&view, binary)
                           ? namer_variable(dump->namer, &view, elf_address)
                           : NULL;
    binary_view_close(&view);
    return name ? keep(dump, name) : NULL;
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
