#include "random_profile.h"

#include "base/vec.h"
#include "unit.h"

enum { MAX_ITEMS = 4, MAX_DEPTH = 200 };

/* Numbers of every encoded length and both signs, and often zero. */
static int64_t random_number(uint64_t *seed)
{
    const uint64_t shift = random_below(seed, 80);
    return shift < 64 ? (int64_t)(random_next(seed) >> shift) : 0;
}

static const char *random_text(uint64_t *seed)
{
    static const char *const texts[] = {"",     "a",         "cpu",     "bytes",    "main",
                                        "x.cc", "f<int>(T)", "größe→😀", "\033[2J\n"};
    static char long_text[300];
    memset(long_text, 'n', sizeof long_text - 1);
    const uint64_t choice = random_below(seed, ARRAY_COUNT(texts) + 1);
    return choice < ARRAY_COUNT(texts) ? texts[choice] : long_text;
}

static wick_id random_id(uint64_t *seed, const struct wick_profile *profile,
                         enum wick_profile_table table)
{
    return 1 + (wick_id)random_below(seed, wick_profile_count(profile, table));
}

static void add_code(struct wick_profile *profile, uint64_t *seed)
{
    const uint64_t flags = random_next(seed);
    const struct wick_mapping mapping = {
        random_number(seed), random_number(seed), random_number(seed),
        random_text(seed),   random_text(seed),   flags & 1,
        flags & 2,           flags & 4,           flags & 8};
    const struct wick_function function = {random_text(seed), random_text(seed), random_text(seed),
                                           random_number(seed)};
    wick_profile_add_mapping(profile, &mapping);
    wick_profile_add_function(profile, &function);

    struct wick_line lines[MAX_ITEMS];
    for (size_t i = 0; i < MAX_ITEMS; i++)
        lines[i] = (struct wick_line){random_id(seed, profile, WICK_PROFILE_FUNCTIONS),
                                      random_number(seed), random_number(seed)};
    const struct wick_location location = {random_id(seed, profile, WICK_PROFILE_MAPPINGS) - 1,
                                           random_number(seed), lines,
                                           random_below(seed, MAX_ITEMS + 1), flags & 16};
    wick_profile_add_location(profile, &location);
}

static void add_sample(struct wick_profile *profile, uint64_t *seed)
{
    wick_id stack[MAX_DEPTH];
    int64_t values[MAX_ITEMS];
    struct wick_label labels[MAX_ITEMS];
    for (size_t i = 0; i < MAX_DEPTH; i++)
        stack[i] = random_id(seed, profile, WICK_PROFILE_LOCATIONS);
    for (size_t i = 0; i < MAX_ITEMS; i++) {
        values[i] = random_number(seed);
        labels[i] = (struct wick_label){random_text(seed), NULL, random_number(seed), "unit"};
        if (random_below(seed, 2))
            labels[i].text = random_text(seed);
    }
    const size_t depth = random_below(seed, 1 + random_below(seed, MAX_DEPTH));
    const struct wick_sample sample = {
        stack,  depth,
        values, wick_profile_count(profile, WICK_PROFILE_SAMPLE_TYPES),
        labels, random_below(seed, MAX_ITEMS + 1)};
    wick_profile_append_sample(profile, &sample);
}

struct wick_profile *random_profile(uint64_t seed)
{
    const uint64_t size = seed % 16 == 15 ? 300 : 8;
    struct wick_profile *const profile = wick_profile_new();
    for (int field = 0; field <= WICK_PROFILE_PERIOD; field++)
        wick_profile_set_number(profile, field, random_number(&seed));
    for (int field = 0; field <= WICK_PROFILE_DOC_URL; field++)
        wick_profile_set_text(profile, field, random_text(&seed));
    for (uint64_t n = random_below(&seed, MAX_ITEMS); n > 0; n--)
        wick_profile_add_comment(profile, random_text(&seed));
    for (uint64_t n = 1 + random_below(&seed, MAX_ITEMS); n > 0; n--)
        wick_profile_add_sample_type(profile, random_text(&seed), random_text(&seed));
    for (uint64_t n = 1 + random_below(&seed, size); n > 0; n--)
        add_code(profile, &seed);
    for (uint64_t n = random_below(&seed, size); n > 0; n--)
        add_sample(profile, &seed);
    assert_int_equal(wick_profile_validate(profile, NULL), WICK_OK);
    return profile;
}

static void compare_headers(const struct wick_profile *a, const struct wick_profile *b)
{
    for (int table = 0; table <= WICK_PROFILE_COMMENTS; table++)
        assert_int_equal(wick_profile_count(a, table), wick_profile_count(b, table));
    for (int field = 0; field <= WICK_PROFILE_PERIOD; field++)
        assert_int_equal(wick_profile_get_number(a, field), wick_profile_get_number(b, field));
    for (int field = 0; field <= WICK_PROFILE_DOC_URL; field++)
        assert_string_equal(wick_profile_get_text(a, field), wick_profile_get_text(b, field));
    for (size_t i = 0; wick_profile_get_comment(a, i); i++)
        assert_string_equal(wick_profile_get_comment(a, i), wick_profile_get_comment(b, i));

    struct wick_value_type x, y;
    for (size_t i = 0; wick_profile_get_sample_type(a, i, &x); i++) {
        assert_true(wick_profile_get_sample_type(b, i, &y));
        assert_string_equal(x.type, y.type);
        assert_string_equal(x.unit, y.unit);
    }
}

static void compare_mappings(const struct wick_profile *a, const struct wick_profile *b)
{
    struct wick_mapping x, y;
    for (wick_id id = 1; wick_profile_get_mapping(a, id, &x); id++) {
        assert_true(wick_profile_get_mapping(b, id, &y));
        assert_true(x.memory_start == y.memory_start && x.memory_limit == y.memory_limit &&
                    x.file_offset == y.file_offset);
        assert_string_equal(x.filename, y.filename);
        assert_string_equal(x.build_id, y.build_id);
        assert_true(x.has_functions == y.has_functions && x.has_filenames == y.has_filenames &&
                    x.has_line_numbers == y.has_line_numbers &&
                    x.has_inline_frames == y.has_inline_frames);
    }
}

static void compare_functions(const struct wick_profile *a, const struct wick_profile *b)
{
    struct wick_function x, y;
    for (wick_id id = 1; wick_profile_get_function(a, id, &x); id++) {
        assert_true(wick_profile_get_function(b, id, &y));
        assert_string_equal(x.name, y.name);
        assert_string_equal(x.system_name, y.system_name);
        assert_string_equal(x.filename, y.filename);
        assert_int_equal(x.start_line, y.start_line);
    }
}

static void compare_locations(const struct wick_profile *a, const struct wick_profile *b)
{
    struct wick_location x, y;
    for (wick_id id = 1; wick_profile_get_location(a, id, &x); id++) {
        assert_true(wick_profile_get_location(b, id, &y));
        assert_true(x.mapping == y.mapping && x.address == y.address &&
                    x.is_folded == y.is_folded && x.n_lines == y.n_lines);
        for (size_t i = 0; i < x.n_lines; i++)
            assert_true(x.lines[i].function == y.lines[i].function &&
                        x.lines[i].line == y.lines[i].line &&
                        x.lines[i].column == y.lines[i].column);
    }
}

static void compare_samples(const struct wick_profile *a, const struct wick_profile *b)
{
    struct wick_sample x, y;
    for (size_t index = 0; wick_profile_get_sample(a, index, &x); index++) {
        assert_true(wick_profile_get_sample(b, index, &y));
        assert_true(x.n_locations == y.n_locations && x.n_labels == y.n_labels);
        assert_memory_equal(x.locations, y.locations, x.n_locations * sizeof(wick_id));
        assert_memory_equal(x.values, y.values, x.n_values * sizeof(int64_t));
        for (size_t i = 0; i < x.n_labels; i++) {
            assert_string_equal(x.labels[i].key, y.labels[i].key);
            assert_string_equal(x.labels[i].text, y.labels[i].text);
            assert_int_equal(x.labels[i].number, y.labels[i].number);
            assert_string_equal(x.labels[i].unit, y.labels[i].unit);
        }
    }
}

void assert_profiles_equal(const struct wick_profile *a, const struct wick_profile *b)
{
    compare_headers(a, b);
    compare_mappings(a, b);
    compare_functions(a, b);
    compare_locations(a, b);
    compare_samples(a, b);
}
