#include "collect/lock_name.h"

#include "profile/filter/system_code.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

static bool is_allocator(const char *function)
{
    return fnmatch("*([!(<])@(malloc|calloc|realloc|memalign|aligned_alloc)*", function,
                   FNM_EXTMATCH) == 0;
}

const char *lock_name(struct namer *namer, const struct take *take, const struct tag *tags,
                      size_t count, char room[LOCK_NAME_BYTES])
{
    const struct binary_view *first = &take->binaries.items[tags->binary - 1];
    const char *variable =
        tags->is_code ? NULL : namer_variable(namer, first, (uint64_t)tags->number);
    if (variable)
        return variable;
    for (const struct tag *tag = tags; tag < tags + count && tag->is_code; tag++) {
        const struct binary_view *binary = &take->binaries.items[tag->binary - 1];
        const struct symbol_frame *frames = NULL;
        const size_t n_frames = namer_look_up(namer, binary, (uint64_t)tag->number, &frames);
        for (const struct symbol_frame *frame = frames; frame < frames + n_frames; frame++) {
            if (code_is_system(binary->path, frame->file, frame->name) || is_allocator(frame->name))
                continue;
            const int length = snprintf(room, LOCK_NAME_BYTES, "allocated in %.160s", frame->name);
            if (frame->line > 0)
                snprintf(room + length, LOCK_NAME_BYTES - (size_t)length, " at %.60s:%" PRIu32,
                         basename(frame->file), frame->line);
            return room;
        }
    }
    snprintf(room, LOCK_NAME_BYTES, "%s%.200s+0x%" PRIx64, tags->is_code ? "allocated in " : "",
             basename(first->path), (uint64_t)tags->number);
    return room;
}
