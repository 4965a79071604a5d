#include "program_run.h"

#include "unit.h"

enum { N_FUNCTIONS = 12, N_PLACES = 30, N_SAMPLES = 150, MAX_DEPTH = 5, MAPPING_BYTES = 0x8000 };

static wick_id add_function(struct wick_profile *profile, uint64_t number)
{
    static const char *const names[N_FUNCTIONS] = {"f0", "f1", "f2", "f3", "f4",  "f5",
                                                   "f6", "f7", "f8", "f9", "f10", "f11"};
    static const char *const files[] = {"a.c", "b.c", "c.c"};
    const struct wick_function function = {.name = names[number % N_FUNCTIONS],
                                           .filename = files[number % 3]};
    return wick_profile_add_function(profile, &function);
}

static wick_id add_mapping(struct wick_profile *profile, bool is_library, uint64_t start)
{
    const struct wick_mapping mapping = {
        .memory_start = start,
        .memory_limit = start + MAPPING_BYTES,
        .filename = is_library ? "/lib/libx.so" : "/bin/app",
        .build_id = is_library ? "" : "abc123",
        .has_functions = true,
    };
    return wick_profile_add_mapping(profile, &mapping);
}

/* Some places have no symbol, and some have inlined calls. */
static wick_id add_place(struct wick_profile *profile, uint64_t place, uint64_t load_address)
{
    const bool is_library = place % 5 == 4;
    const uint64_t start = load_address + (is_library ? 2 * MAPPING_BYTES : 0);
    struct wick_line lines[3];
    const size_t n_lines = place % 7 == 6 ? 0 : 1 + place % 4 % 3;
    for (size_t i = 0; i < n_lines; i++)
        lines[i] = (struct wick_line){add_function(profile, place + 5 * i), (int64_t)place + 1, 0};
    const struct wick_location location = {add_mapping(profile, is_library, start),
                                           start + 16 * place, lines, n_lines, false};
    return wick_profile_add_location(profile, &location);
}

struct wick_profile *program_run(uint64_t seed)
{
    const char *const unit = seed % 3 == 2 ? "microseconds" : "nanoseconds";
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "samples", "count");
    wick_profile_add_sample_type(profile, "cpu", unit);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_TYPE, "cpu");
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, unit);
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, 1 + (int64_t)random_below(&seed, 999));
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, 1 + (int64_t)random_below(&seed, 999));
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS, (int64_t)random_below(&seed, 999));

    const uint64_t load_address = (1 + random_below(&seed, 1000)) << 20;
    add_mapping(profile, false, load_address);
    for (size_t n = 0; n < N_SAMPLES; n++) {
        wick_id stack[MAX_DEPTH];
        const size_t depth = 1 + random_below(&seed, MAX_DEPTH);
        for (size_t i = 0; i < depth; i++)
            stack[i] = add_place(profile, random_below(&seed, 1 + random_below(&seed, N_PLACES)),
                                 load_address);
        struct wick_label labels[] = {{.key = "thread"}, {.key = "shard"}};
        labels[0].text = random_below(&seed, 2) ? "io" : "worker";
        labels[1].number = 1 + (int64_t)random_below(&seed, 3);
        int64_t values[] = {1 + (int64_t)random_below(&seed, 9), 0};
        values[1] = 1 + (int64_t)random_below(&seed, 9999);
        const struct wick_sample sample = {stack, depth, values, 2, labels, random_below(&seed, 3)};
        wick_profile_append_sample(profile, &sample);
    }
    return profile;
}
