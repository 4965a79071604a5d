/* folded.c: folded stacks, as flame graph tools have them: "root;caller;leaf COUNT". */
#include "base/error.h"
#include "base/text.h"
#include "formats/named_stacks.h"

struct count {
    bool is_negative;
    uint64_t whole;
    int64_t millionths;
    bool is_rounded;
};

static bool parse_count(struct slice word, struct count *count)
{
    *count = (struct count){.is_negative = take_literal(&word, "-")};
    if (!take_decimal(&word, &count->whole))
        return false;
    if (!take_literal(&word, "."))
        return slice_is_empty(word);
    int64_t worth = WICK_FRACTIONAL_SCALE;
    for (; word.at < word.end && is_digit(*word.at); word.at++) {
        const int digit = *word.at - '0';
        count->millionths += worth == 1 ? digit >= 5 : digit * (worth / 10);
        count->is_rounded |= worth <= 1 && digit != 0;
        worth /= 10;
    }
    return slice_is_empty(word);
}

static bool parse_line(struct slice line, struct slice *stack, struct count *count)
{
    struct slice word;
    *stack = line;
    return !slice_starts_with(line, '#') && cut_word(stack, &word) && parse_count(word, count);
}

static bool fits(struct slice line)
{
    struct slice stack;
    struct count count;
    return parse_line(line, &stack, &count);
}

/* Whether one frame could as well be the words of a log line, such as "listening on port 80". */
static bool may_be_prose(struct slice name)
{
    if (slice_ends_with(name, ')') || slice_ends_with(name, ']') || slice_ends_with(name, '>'))
        return false;
    return slice_find(name, ' ') || slice_find(name, '\t') || slice_ends_with(name, ':');
}

/* The stacks start at the first line that is not prose, or is the root of the line below it. */
static bool starts(struct slice line, struct slice below)
{
    struct slice stack;
    struct count count;
    if (!parse_line(slice_trim(line), &stack, &count))
        return false;
    const char *const semicolon = slice_find(stack, ';');
    if (semicolon && semicolon + 1 < stack.end && !is_blank(semicolon[1]))
        return true;
    struct slice root = slice_first_line(below);
    root.end = slice_find(root, ';');
    return !may_be_prose(stack) || (root.end && slice_equals(root, stack));
}

static void push_frames(struct reading *reading, struct slice stack)
{
    for (bool is_root = false; !is_root && reading_is_sound(reading);) {
        const char *const semicolon = slice_find_last(stack, ';');
        is_root = !semicolon;
        const struct slice name = {is_root ? stack.at : semicolon + 1, stack.end};
        wick_id id = reading_recall(reading, name.at, slice_size(name));
        if (id == 0)
            id = reading_remember(reading, name.at, slice_size(name),
                                  reading_add_frame(reading, &(struct named_frame){.name = name}));
        reading_push(reading, id);
        stack.end = semicolon;
    }
}

static void switch_to_millionths(struct reading *reading)
{
    struct wick_profile *const profile = reading->profile;
    vec_for_each (type, &profile->types)
        type->unit = profile_intern(profile, WICK_FRACTIONAL_UNIT);
    vec_for_each (value, &profile->values)
        *value = reading_product(reading, *value, WICK_FRACTIONAL_SCALE);
}

/* As every line of a difference does: "STACK BEFORE AFTER". */
static bool has_two_counts(struct slice stack)
{
    return is_digit(stack.end[-1]) && fits(stack);
}

static void read_folded(struct reading *reading)
{
    wick_profile_add_sample_type(reading->profile, "samples", "count");
    int64_t scale = 1;
    size_t n_rounded = 0;
    bool all_have_two_counts = true;
    for (struct slice line, stack; reading_next_line(reading, &line);) {
        struct count count;
        if (!parse_line(line, &stack, &count)) {
            if (reading_line_is_unfinished(reading) && *line.at != '#' && slice_find(line, ';'))
                reading_fail_expected(reading, "'STACK COUNT'", line);
            reading_skip_line(reading);
            continue;
        }
        if (count.millionths != 0 && scale == 1) {
            switch_to_millionths(reading);
            scale = WICK_FRACTIONAL_SCALE;
        }
        n_rounded += count.is_rounded;
        all_have_two_counts = all_have_two_counts && has_two_counts(stack);
        const int64_t whole = reading_product(reading, reading_value(reading, count.whole), scale);
        const int64_t value =
            reading_sum(reading, whole, count.millionths) * (count.is_negative ? -1 : 1);
        push_frames(reading, stack);
        const struct wick_sample sample = reading_take_sample(reading, &value);
        wick_profile_add_sample(reading->profile, &sample);
    }
    if (n_rounded > 0)
        reading_warn(reading, "rounded %zu of the counts to six decimals", n_rounded);
    if (all_have_two_counts)
        reading_warn(reading, "every line ends in two numbers; only the last is read as the count");
}

/* A copy to free that is one frame on one line, and no comment. NULL if memory ran out. */
static char *as_frame(const char *name)
{
    char *const frame = text_escape(name);
    if (frame && *frame == '#')
        *frame = '_';
    for (char *at = frame; at && (at = strchr(at, ';'));)
        *at = ':';
    return frame;
}

static void put_stack(struct named_stacks *stacks, char *const *frames, struct named_stack stack)
{
    for (size_t i = 0; i < stack.depth && stacks->status == WICK_OK; i++) {
        named_stacks_put_text(stacks, frames[stack.names[i]]);
        named_stacks_put_text(stacks, i + 1 < stack.depth ? ";" : " ");
    }
    named_stacks_put_value(stacks, stack.value);
    named_stacks_put_text(stacks, "\n");
}

/* Stacks of one frame go last, where no reader can take them for log lines. */
static void put_lines(struct named_stacks *stacks, char *const *frames)
{
    for (int is_last = 0; is_last <= 1; is_last++) {
        for (size_t i = 0; i < stacks->values.count; i++) {
            const struct named_stack stack = named_stacks_get(stacks, i);
            if (stack.value != 0 && (stack.depth == 1) == is_last)
                put_stack(stacks, frames, stack);
        }
    }
}

static int put_stacks(struct named_stacks *stacks, struct wick_error *err)
{
    const size_t n_names = stacks->names.entries.count;
    char **const frames = calloc(n_names + 1, sizeof *frames);
    bool has_memory = frames != NULL;
    for (uint32_t i = 0; i < n_names && has_memory; i++)
        has_memory = (frames[i] = as_frame(interner_text(&stacks->names, i))) != NULL;
    if (has_memory)
        put_lines(stacks, frames);
    for (size_t i = 0; frames && i < n_names; i++)
        free(frames[i]);
    free(frames);
    return has_memory ? WICK_OK : wick_fail_memory(err);
}

static int write_folded(struct writing *writing, struct wick_error *err)
{
    return named_stacks_write(writing, put_stacks, err);
}

const struct format format_folded = {
    .name = "folded", .starts = starts, .fits = fits, .read = read_folded, .write = write_folded};
