#include "sql/samples.h"

#include "base/error.h"

struct named_stacks {
    struct stacks stacks;
    struct interner names;
};

static int make(void *zeroed, const struct sql_profile *profile, struct wick_error *err)
{
    struct named_stacks *const made = zeroed;
    return stacks_init(&made->stacks, profile->profile, profile->type, &made->names, err);
}

static void clear(void *made)
{
    stacks_free(&((struct named_stacks *)made)->stacks);
    interner_free(&((struct named_stacks *)made)->names);
}

int sql_samples_start(struct sql_samples *samples, struct sql_scan *scan, struct wick_error *err)
{
    static const struct sql_derivation derivation = {sizeof(struct named_stacks), make, clear};
    const void *made;
    int status = sql_scan_load(scan, err);
    if (status != WICK_OK || (status = sql_profile_derive(scan->profile, &derivation, &made, err)))
        return status;
    samples->stacks = &((const struct named_stacks *)made)->stacks;
    samples->unit = scan->profile->profile->types.items[samples->stacks->type].unit;
    samples->last = scan->profile->profile->samples.count;
    sqlite3_value *const key = sql_scan_key(scan, SQL_SAMPLE_COLUMN, SQLITE_INTEGER);
    if (key) {
        const int64_t wanted = sqlite3_value_int64(key);
        samples->last = wanted > 0 && (uint64_t)wanted <= samples->last ? (size_t)wanted : 0;
        samples->number = samples->last ? samples->last - 1 : 0;
    }
    return WICK_OK;
}

bool sql_samples_next(struct sql_samples *samples)
{
    while (samples->number < samples->last) {
        samples->sample = stacks_sample(samples->stacks, samples->number++);
        if (*samples->sample.values != 0)
            return true;
    }
    return false;
}

int sql_samples_give_stack(const struct sql_samples *samples, sqlite3_context *result,
                           struct wick_error *err)
{
    sqlite3_str *const text = sqlite3_str_new(sqlite3_context_db_handle(result));
    for (size_t i = samples->sample.n_locations; i-- > 0 && !sqlite3_str_errcode(text);) {
        const struct index_range range =
            stacks_location(samples->stacks, samples->sample.locations[i]);
        for (uint32_t j = range.count; j-- > 0;) {
            sqlite3_str_appendall(text, samples->stacks->frames[range.first + j].name);
            sqlite3_str_append(text, ";", i > 0 || j > 0);
        }
    }
    const int code = sqlite3_str_errcode(text);
    char *const stack = sqlite3_str_finish(text);
    sql_result_text(result, stack ?: "");
    sqlite3_free(stack);
    return code == SQLITE_OK ? WICK_OK
                             : wick_fail(err, WICK_ERR_LIMIT, "the stack of sample %zu: %s",
                                         samples->number, sqlite3_errstr(code));
}
