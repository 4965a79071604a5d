#include "report/function/breakdown.h"

#include "base/error.h"
#include "report/function/lookup.h"

struct tally {
    struct breakdown *breakdown;
    const struct report *report;
    size_t sample; /* Its place in the profile, from 1. */
    int64_t value;
    int status;
};

static void charge(struct tally *tally, uint32_t function, enum part_kind kind, const char *name,
                   int64_t line, bool is_leaf, bool is_inlined)
{
    struct breakdown *const breakdown = tally->breakdown;
    const uint32_t text = interner_add_text(&breakdown->texts, name);
    const int64_t key[] = {function, kind, text, line};
    const uint32_t at = text != INTERNER_NONE && vec_reserve(&breakdown->parts, 1)
                            ? interner_add(&breakdown->keys, key, sizeof key)
                            : INTERNER_NONE;
    if (at == INTERNER_NONE) {
        tally->status = WICK_ERR_MEMORY;
        return;
    }
    if (at == breakdown->parts.count)
        breakdown->parts.items[breakdown->parts.count++] =
            (struct part){kind, interner_text(&breakdown->texts, text), line, .is_inlined = true,
                          .function = function};

    struct part *const part = &breakdown->parts.items[at];
    part->is_inlined &= is_inlined;
    if ((is_leaf && __builtin_add_overflow(part->flat, tally->value, &part->flat)) ||
        (part->last_sample != tally->sample &&
         __builtin_add_overflow(part->cum, tally->value, &part->cum)) ||
        part->cum == INT64_MIN)
        tally->status = WICK_ERR_LIMIT;
    if (part->last_sample != tally->sample && tally->report->noise.samples)
        variance_add(&part->variance, tally->report->noise.samples[tally->sample - 1]);
    part->last_sample = tally->sample;
}

static bool charge_stack(const struct wick_stack *stack, void *context)
{
    struct tally *const tally = context;
    /* The visit skips the samples whose value is zero. */
    const struct report *const report = tally->report;
    while (profile_sample(report->profile, tally->sample++).values[report->noise.sampling.type] ==
           0)
        ;
    tally->value = stack->value;

    for (size_t i = 0; i < stack->n_frames; i++) {
        const struct wick_frame *frame = &stack->frames[i];
        const uint32_t function = chosen_number(&tally->breakdown->chosen, frame->name);
        if (function == INTERNER_NONE)
            continue;
        charge(tally, function, PART_WHOLE, frame->name, 0, i == 0, frame->is_inlined);
        charge(tally, function, PART_LINE, frame->filename, frame->line, i == 0, false);
        if (i + 1 < stack->n_frames && strcmp(frame[1].name, frame->name) != 0)
            charge(tally, function, PART_CALLER, frame[1].name, 0, false, frame->is_inlined);
        if (i > 0 && strcmp(frame[-1].name, frame->name) != 0)
            charge(tally, function, PART_CALLEE, frame[-1].name, 0, false, frame[-1].is_inlined);
    }
    return tally->status == WICK_OK;
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    return compare_numbers(llabs(b->function_cum), llabs(a->function_cum))
               ?: compare_numbers(a->function, b->function)
               ?: compare_numbers(a->kind, b->kind)
               ?: (a->kind == PART_LINE ? 0 : compare_numbers(llabs(b->cum), llabs(a->cum)))
               ?: strcmp(a->name, b->name)
               ?: compare_numbers(a->line, b->line);
}

static bool sort_parts(struct breakdown *breakdown)
{
    int64_t *const cums = calloc(breakdown->chosen.entries.count + 1, sizeof *cums);
    if (!cums)
        return false;
    vec_for_each (part, &breakdown->parts)
        if (part->kind == PART_WHOLE)
            cums[part->function] = part->cum;
    vec_for_each (part, &breakdown->parts)
        part->function_cum = cums[part->function];
    free(cums);
    if (breakdown->parts.count > 1)
        qsort(breakdown->parts.items, breakdown->parts.count, sizeof(struct part), compare_parts);
    return true;
}

int breakdown_make(struct breakdown *breakdown, const struct report *report, const char *typed,
                   struct wick_error *err)
{
    const struct wick_profile *const profile = report->profile;
    const char *const sample_type = report->type.type;
    struct tally tally = {.breakdown = breakdown, .report = report};
    int status =
        lookup_functions(profile, sample_type, typed, LOOKUP_PATTERNS, &breakdown->chosen, err);
    if (status == WICK_OK)
        status = wick_profile_visit(profile, sample_type, charge_stack, &tally, err);
    if (status != WICK_OK)
        return status;
    if (tally.status == WICK_ERR_LIMIT)
        return wick_fail(err, WICK_ERR_LIMIT, "the cost of '%s' overflows 64 bits", typed);
    return tally.status == WICK_OK && sort_parts(breakdown) ? WICK_OK : wick_fail_memory(err);
}

const struct part *breakdown_parts(const struct breakdown *breakdown, const struct part *whole,
                                   enum part_kind kind, size_t *count)
{
    const struct part *const end = breakdown->parts.items + breakdown->parts.count;
    const struct part *first = whole;
    while (first < end && first->function == whole->function && first->kind < kind)
        first++;
    for (*count = 0; first + *count < end && first[*count].function == whole->function &&
                     first[*count].kind == kind;)
        ++*count;
    return first;
}

void breakdown_free(struct breakdown *breakdown)
{
    vec_free(&breakdown->parts);
    interner_free(&breakdown->chosen);
    interner_free(&breakdown->texts);
    interner_free(&breakdown->keys);
}
