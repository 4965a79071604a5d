#include "upload/series/stack_copy.h"

#include "upload/sanitize.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_COMMENTS = 32, MAX_COMMENT_BYTES = 1024, MAX_PATH_BYTES = 4096 };

static wick_id add_mapping(struct copier *copier, struct wick_mapping mapping)
{
    if (!mapping.memory_limit && !*mapping.filename && !*mapping.build_id && !mapping.has_functions)
        return 0;
    char filename[MAX_PATH_BYTES], build_id[MAX_PATH_BYTES];
    mapping.filename = sanitize_text(filename, sizeof filename, mapping.filename);
    mapping.build_id = sanitize_text(build_id, sizeof build_id, mapping.build_id);
    return wick_profile_add_mapping(copier->to, &mapping);
}

static wick_id add_function(struct copier *copier, struct wick_function function)
{
    char name[CHUNK_MAX_STRING_BYTES + 1], system_name[sizeof name], filename[MAX_PATH_BYTES];
    const char *const other_name = *function.system_name ? function.system_name : "[unknown]";
    function.name = sanitize_text(name, sizeof name, *function.name ? function.name : other_name);
    function.system_name = sanitize_text(system_name, sizeof system_name, function.system_name);
    function.filename = sanitize_text(filename, sizeof filename, function.filename);
    return wick_profile_add_function(copier->to, &function);
}

/* Services show only names, so a bare address becomes one. */
static wick_id name_address(struct wick_profile *to, const struct wick_location *location)
{
    char name[MAX_PATH_BYTES + 32] = "[unknown]";
    struct wick_mapping mapping;
    const bool is_in_file = wick_profile_get_mapping(to, location->mapping, &mapping) &&
                            *mapping.filename && location->address >= mapping.memory_start;
    if (location->address && is_in_file)
        snprintf(name, sizeof name, "%s+0x%" PRIx64, basename(mapping.filename),
                 location->address - mapping.memory_start + mapping.file_offset);
    else if (location->address)
        snprintf(name, sizeof name, "0x%" PRIx64, location->address);
    return wick_profile_add_function(to, &(struct wick_function){.name = name});
}

static wick_id add_location(struct copier *copier, struct wick_location location, wick_id original)
{
    (void)original;
    struct wick_line named = {0};
    if (location.n_lines == 0) {
        named.function = name_address(copier->to, &location);
        location.lines = &named;
        location.n_lines = 1;
    }
    return wick_profile_add_location(copier->to, &location);
}

bool stack_copy_begin(struct stack_copy *copy, const struct wick_profile *from,
                      const struct pruning *pruning)
{
    copy->to = wick_profile_new();
    copy->copier = (struct copier){.from = from,
                                   .to = copy->to,
                                   .pruning = *pruning,
                                   .add_mapping = add_mapping,
                                   .add_function = add_function,
                                   .add_location = add_location};
    if (!copier_init(&copy->copier)) {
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
        copier_mapping(&copy->copier, 1);
    return true;
}

struct wick_profile *stack_copy_end(struct stack_copy *copy)
{
    copier_free(&copy->copier);
    return copy->to;
}

void stack_copy_stack(struct stack_copy *copy, struct wick_sample *sample, size_t depth)
{
    size_t at = pruning_hidden_frames(&copy->copier.pruning, copy->copier.from, sample), count = 0;
    const size_t end = sample->n_locations;
    if (end - at > depth) {
        at = end - depth;
        copy->stack[count++] = wick_profile_add_frame(copy->to, "[folded]");
    }
    /* The server would cut the leaf end, and so blame the wrong function. */
    const bool is_too_deep = count + end - at > CHUNK_MAX_DEPTH;
    while (at < end && count + is_too_deep < CHUNK_MAX_DEPTH)
        copy->stack[count++] = copier_location(&copy->copier, sample->locations[at++]);
    if (is_too_deep || count == 0)
        copy->stack[count++] =
            wick_profile_add_frame(copy->to, is_too_deep ? "[truncated]" : "[unknown]");
    sample->locations = copy->stack;
    sample->n_locations = count;
}
