#include "formats/named_stacks.h"

#include "base/error.h"
#include "base/units.h"
#include "profile/tree/stacks.h"

struct gathering {
    struct named_stacks *stacks;
    struct stacks source;
    VEC(uint32_t) path;
};

/* Returns false if memory ran out. */
static bool name_path(struct gathering *gathering, const struct wick_sample *sample)
{
    const struct frame_names *const frames = &gathering->source.names;
    gathering->path.count = 0;
    for (size_t i = sample->n_locations; i-- > 0;) {
        const wick_id id = sample->locations[i];
        for (uint32_t at = frames->starts[id]; at-- > frames->starts[id - 1];)
            if (!vec_push(&gathering->path, frames->numbers.items[at]))
                return false;
    }
    if (gathering->path.count > 0)
        return true;
    const uint32_t empty = interner_add_text(&gathering->stacks->names, "[empty]");
    return empty != INTERNER_NONE && vec_push(&gathering->path, empty);
}

static int add_sample(struct gathering *gathering, const struct wick_sample *sample, int64_t value,
                      struct wick_error *err)
{
    struct named_stacks *const stacks = gathering->stacks;
    if (!name_path(gathering, sample))
        return wick_fail_memory(err);
    const uint32_t number = interner_add(&stacks->stacks, gathering->path.items,
                                         gathering->path.count * sizeof(uint32_t));
    if (number == INTERNER_NONE ||
        (number >= stacks->values.count && !vec_push(&stacks->values, 0)))
        return wick_fail_memory(err);
    int64_t *const sum = &stacks->values.items[number];
    if (__builtin_add_overflow(*sum, value, sum))
        return wick_fail(err, WICK_ERR_LIMIT, "a sum of '%s' values overflows 64 bits",
                         stacks->type.type);
    return WICK_OK;
}

static int gather(struct named_stacks *stacks, struct wick_error *err)
{
    const struct wick_profile *const profile = stacks->writing->profile;
    struct gathering gathering = {.stacks = stacks};
    int status = stacks_init_names(&gathering.source, profile, stacks->writing->sample_type,
                                   &stacks->names, NULL, err);
    if (status == WICK_OK)
        stacks->type = profile->types.items[gathering.source.type];
    for (size_t i = 0; i < profile->samples.count && status == WICK_OK; i++) {
        const struct wick_sample sample = stacks_sample(&gathering.source, i);
        if (*sample.values != 0)
            status = add_sample(&gathering, &sample, *sample.values, err);
    }
    stacks_free(&gathering.source);
    vec_free(&gathering.path);
    return status;
}

int named_stacks_write(struct writing *writing,
                       int (*write)(struct named_stacks *stacks, struct wick_error *err),
                       struct wick_error *err)
{
    struct named_stacks stacks = {.writing = writing};
    int status = gather(&stacks, err);
    if (status == WICK_OK)
        status = write(&stacks, err);
    if (stacks.status == WICK_ERR_MEMORY)
        status = wick_fail_memory(err);
    if (stacks.status == WICK_ERR_LIMIT)
        status = wick_fail(err, WICK_ERR_LIMIT, "the output would be larger than the limit of %s",
                           units_format(WICK_PROFILE_MAX_BYTES, "bytes").text);
    interner_free(&stacks.names);
    interner_free(&stacks.stacks);
    vec_free(&stacks.values);
    return status;
}

struct named_stack named_stacks_get(const struct named_stacks *stacks, size_t index)
{
    const struct interned path = stacks->stacks.entries.items[index];
    return (struct named_stack){(const uint32_t *)path.bytes, path.size / sizeof(uint32_t),
                                stacks->values.items[index]};
}

void named_stacks_put(struct named_stacks *stacks, const char *text, size_t size)
{
    byte_vec *const bytes = &stacks->writing->bytes;
    if (stacks->status != WICK_OK)
        return;
    if (size > WICK_PROFILE_MAX_BYTES - bytes->count)
        stacks->status = WICK_ERR_LIMIT;
    else if (!vec_append(bytes, text, size))
        stacks->status = WICK_ERR_MEMORY;
}

void named_stacks_put_text(struct named_stacks *stacks, const char *text)
{
    named_stacks_put(stacks, text, strlen(text));
}

void named_stacks_put_number(struct named_stacks *stacks, uint64_t number)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    named_stacks_put(stacks, digits + at, sizeof digits - at);
}

void named_stacks_put_value(struct named_stacks *stacks, int64_t value)
{
    uint64_t worth =
        strcmp(stacks->type.unit, WICK_FRACTIONAL_UNIT) == 0 ? WICK_FRACTIONAL_SCALE : 1;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0)
        named_stacks_put_text(stacks, "-");
    named_stacks_put_number(stacks, rest / worth);
    if (rest % worth != 0)
        named_stacks_put_text(stacks, ".");
    while ((rest %= worth) != 0 && (worth /= 10) != 0)
        named_stacks_put_number(stacks, rest / worth);
}
