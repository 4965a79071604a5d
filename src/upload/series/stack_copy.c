#include "upload/series/stack_copy.h"

#include "upload/sanitize.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_COMMENTS = 32, MAX_COMMENT_BYTES = 1024, MAX_PATH_BYTES = 4096 };

static wick_id copy_mapping(struct stack_copy *copy, wick_id id)
{
    if (id == 0 || copy->ids.mappings[id])
        return copy->ids.mappings[id];
    struct wick_mapping mapping = copy->from->mappings.items[id - 1];
    if (!mapping.memory_limit && !*mapping.filename && !*mapping.build_id && !mapping.has_functions)
        return 0;
    char filename[MAX_PATH_BYTES], build_id[MAX_PATH_BYTES];
    mapping.filename = sanitize_text(filename, sizeof filename, mapping.filename);
    mapping.build_id = sanitize_text(build_id, sizeof build_id, mapping.build_id);
    return copy->ids.mappings[id] = wick_profile_add_mapping(copy->to, &mapping);
}

static wick_id copy_function(struct stack_copy *copy, wick_id id)
{
    if (copy->ids.functions[id])
        return copy->ids.functions[id];
    struct wick_function function = copy->from->functions.items[id - 1];
    char name[CHUNK_MAX_STRING_BYTES + 1], system_name[sizeof name], filename[MAX_PATH_BYTES];
    const char *const other_name = *function.system_name ? function.system_name : "[unknown]";
    function.name = sanitize_text(name, sizeof name, *function.name ? function.name : other_name);
    function.system_name = sanitize_text(system_name, sizeof system_name, function.system_name);
    function.filename = sanitize_text(filename, sizeof filename, function.filename);
    return copy->ids.functions[id] = wick_profile_add_function(copy->to, &function);
}

/* Services show only names, so a bare address becomes one. */
static wick_id name_address(struct stack_copy *copy, const struct wick_location *location)
{
    char name[MAX_PATH_BYTES + 32] = "[unknown]";
    struct wick_mapping mapping;
    const bool is_in_file = wick_profile_get_mapping(copy->to, location->mapping, &mapping) &&
                            *mapping.filename && location->address >= mapping.memory_start;
    if (location->address && is_in_file)
        snprintf(name, sizeof name, "%s+0x%" PRIx64, basename(mapping.filename),
                 location->address - mapping.memory_start + mapping.file_offset);
    else if (location->address)
        snprintf(name, sizeof name, "0x%" PRIx64, location->address);
    return wick_profile_add_function(copy->to, &(struct wick_function){.name = name});
}

static wick_id copy_location(struct stack_copy *copy, wick_id id)
{
    if (copy->ids.locations[id])
        return copy->ids.locations[id];
    struct wick_location location = profile_location(copy->from, id - 1);
    location.mapping = copy_mapping(copy, location.mapping);

    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    size_t count = 0;
    for (size_t i = pruning_hidden_lines(copy->pruning, copy->from, id); i < location.n_lines;
         i++) {
        lines[count] = location.lines[i];
        lines[count++].function = copy_function(copy, location.lines[i].function);
    }
    if (count == 0)
        lines[count++] = (struct wick_line){.function = name_address(copy, &location)};
    location.lines = lines;
    location.n_lines = count;
    return copy->ids.locations[id] = wick_profile_add_location(copy->to, &location);
}

bool stack_copy_begin(struct stack_copy *copy, const struct wick_profile *from,
                      const struct pruning *pruning)
{
    copy->from = from;
    copy->pruning = pruning;
    copy->to = wick_profile_new();
    if (!copy->to || !id_tables_init(&copy->ids, from)) {
        wick_profile_free(copy->to);
        return false;
    }
    memcpy(copy->to->numbers, from->numbers, sizeof from->numbers);
    for (size_t i = 0; i < MIN(from->comments.count, MAX_COMMENTS); i++) {
        char comment[MAX_COMMENT_BYTES];
        wick_profile_add_comment(copy->to,
                                 sanitize_text(comment, sizeof comment, from->comments.items[i]));
    }
    if (from->mappings.count > 0)
        copy_mapping(copy, 1);
    return true;
}

struct wick_profile *stack_copy_end(struct stack_copy *copy)
{
    id_tables_free(&copy->ids);
    return copy->to;
}

void stack_copy_stack(struct stack_copy *copy, struct wick_sample *sample, size_t depth)
{
    size_t at = pruning_hidden_frames(copy->pruning, copy->from, sample), count = 0;
    const size_t end = sample->n_locations;
    if (end - at > depth) {
        at = end - depth;
        copy->stack[count++] = wick_profile_add_frame(copy->to, "[folded]");
    }
    /* The server would cut the leaf end, and so blame the wrong function. */
    const bool is_too_deep = count + end - at > CHUNK_MAX_DEPTH;
    while (at < end && count + is_too_deep < CHUNK_MAX_DEPTH)
        copy->stack[count++] = copy_location(copy, sample->locations[at++]);
    if (is_too_deep || count == 0)
        copy->stack[count++] =
            wick_profile_add_frame(copy->to, is_too_deep ? "[truncated]" : "[unknown]");
    sample->locations = copy->stack;
    sample->n_locations = count;
}
