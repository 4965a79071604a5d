/* Round trips, damaged input, and encodings that only other writers produce. */
#include "profile/pprof/gzip.h"
#include "random_profile.h"
#include "unit.h"

#define BYTES(literal) (literal), sizeof(literal) - 1

/* The strings "" and "a", and one sample type: 9 bytes. */
#define HEAD "\x32\x00\x32\x01\x61\x0a\x02\x08\x01"

static byte_vec serialize(const struct wick_profile *profile, enum wick_encoding encoding)
{
    void *bytes;
    size_t size;
    assert_int_equal(wick_profile_serialize(profile, encoding, &bytes, &size, NULL), WICK_OK);
    return (byte_vec){bytes, size, size};
}

/* Parses a copy of exactly this size, so that the sanitizer sees any read past the end. */
static struct wick_profile *try_parse(const void *bytes, size_t size, struct wick_error *err)
{
    void *const copy = size ? malloc(size) : NULL;
    if (copy)
        memcpy(copy, bytes, size);
    struct wick_profile *profile;
    const int status = wick_profile_parse(copy, size, &profile, err);
    free(copy);
    assert_true(status == WICK_OK ? profile != NULL : !profile && err->code == status);
    return profile;
}

static struct wick_profile *parse(const void *bytes, size_t size)
{
    struct wick_error err;
    struct wick_profile *const profile = try_parse(bytes, size, &err);
    if (!profile)
        fail_msg("%s", err.message);
    return profile;
}

static void assert_refused(const void *bytes, size_t size, int code, const char *message)
{
    struct wick_error err;
    assert_null(try_parse(bytes, size, &err));
    assert_string_equal(err.message, message);
    assert_int_equal(err.code, code);
}

static void round_trips_keep_everything(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct wick_profile *const built = random_profile(seed);
        const enum wick_encoding encoding = seed % 3 ? WICK_ENCODING_PLAIN : WICK_ENCODING_GZIP;
        byte_vec first = serialize(built, encoding);
        struct wick_profile *const parsed = parse(first.items, first.count);
        assert_profiles_equal(built, parsed);

        byte_vec second = serialize(parsed, encoding);
        assert_int_equal(first.count, second.count);
        assert_memory_equal(first.items, second.items, first.count);
        vec_free(&first);
        vec_free(&second);
        wick_profile_free(built);
        wick_profile_free(parsed);
    }
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct wick_profile *const profile = random_profile(seed);
        byte_vec bytes = serialize(profile, seed % 2 ? WICK_ENCODING_PLAIN : WICK_ENCODING_GZIP);
        for (size_t size = 0; size < bytes.count; size++) {
            struct wick_error err;
            assert_null(try_parse(bytes.items, size, &err));
            assert_int_equal(err.code, WICK_ERR_FORMAT);
            assert_non_null(strstr(err.message, size ? " byte " : "empty"));
        }
        vec_free(&bytes);
        wick_profile_free(profile);
    }
}

static void corruption_is_refused_or_gives_a_valid_profile(void **state)
{
    (void)state;
    enum { N_TRIALS = 6000 };
    size_t n_accepted = 0;
    for (uint64_t trial = 0, seed = 1; trial < N_TRIALS; trial++) {
        struct wick_profile *const profile = random_profile(trial * 16);
        byte_vec bytes = serialize(profile, trial % 20 ? WICK_ENCODING_PLAIN : WICK_ENCODING_GZIP);
        for (uint64_t n = 1 + random_below(&seed, 3); n > 0; n--)
            bytes.items[random_below(&seed, bytes.count)] = (uint8_t)random_next(&seed);

        struct wick_error err;
        struct wick_profile *const damaged = try_parse(bytes.items, bytes.count, &err);
        vec_free(&bytes);
        if (damaged) {
            bytes = serialize(damaged, WICK_ENCODING_PLAIN);
            wick_profile_free(parse(bytes.items, bytes.count));
            vec_free(&bytes);
            n_accepted++;
        }
        wick_profile_free(damaged);
        wick_profile_free(profile);
    }
    assert_in_range(n_accepted, 1, N_TRIALS - 1);
}

static void append_gzip_member(byte_vec *out, const void *bytes, size_t size)
{
    byte_vec member = {0};
    assert_int_equal(gzip_deflate(bytes, size, &member, NULL), WICK_OK);
    assert_true(vec_append(out, member.items, member.count));
    vec_free(&member);
}

static void gzip_members_are_joined(void **state)
{
    (void)state;
    struct wick_profile *const profile = random_profile(15);
    byte_vec plain = serialize(profile, WICK_ENCODING_PLAIN);
    for (size_t cut = 0; cut <= plain.count; cut += plain.count / 7) {
        byte_vec members = {0};
        append_gzip_member(&members, plain.items, cut);
        append_gzip_member(&members, plain.items + cut, plain.count - cut);
        if (cut % 2 == 0)
            append_gzip_member(&members, "", 0);
        struct wick_profile *const parsed = parse(members.items, members.count);
        assert_profiles_equal(profile, parsed);
        wick_profile_free(parsed);
        vec_free(&members);
    }
    vec_free(&plain);
    wick_profile_free(profile);
}

static void sparse_unpacked_and_reordered_input_is_read(void **state)
{
    (void)state;
    struct wick_profile *const profile =
        parse(BYTES("\x12\x0b\x10\x05\x08\x09\x0a\x03\xac\x02\x09\x78\x01" /* 9, 300, 9: 5 */
                    "\x22\x09\x22\x02\x08\x01\x10\x07\x08\xac\x02" /* 300: an unknown mapping */
                    "\x22\x02\x08\x09"                             /* 9: no symbol */
                    "\x2a\x02\x10\x01"                             /* Function "a", with no id. */
                    "\x85\x01\x01\x02\x03\x04"                     /* An unknown field. */
                    HEAD));
    struct wick_sample sample;
    struct wick_location location;
    struct wick_function function;
    assert_true(wick_profile_get_sample(profile, 0, &sample));
    assert_int_equal(sample.n_locations, 3);
    assert_memory_equal(sample.locations, ((wick_id[]){2, 1, 2}), 3 * sizeof(wick_id));
    assert_int_equal(sample.values[0], 5);
    assert_true(wick_profile_get_location(profile, 1, &location));
    assert_int_equal(location.mapping, 0);
    assert_true(wick_profile_get_function(profile, location.lines[0].function, &function));
    assert_string_equal(function.name, "a");
    wick_profile_free(profile);
}

static void errors_give_the_place_and_the_cause(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } cases[] = {
        {BYTES(""), "the input is empty"},
        {BYTES("\x32\x01\x61"), "at byte 0: the first string is not the empty one"},
        {BYTES(HEAD "\x00\x00"), "at byte 9: a field has the number 0"},
        {BYTES(HEAD "\x0b"), "at byte 9: a field has the unknown wire type 3"},
        {BYTES(HEAD "\x10\x01"), "at byte 9: field 2 has wire type 0, not 2"},
        {BYTES(HEAD "\x12\x05\x10"), "at byte 9: a field of 5 bytes is cut short at 1"},
        {BYTES(HEAD "\x60\x80"), "at byte 9: a number is cut short"},
        {BYTES(HEAD "\x60\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
         "at byte 9: a number is longer than 10 bytes"},
        {BYTES(HEAD "\x38\x02"), "at byte 9: string 2 is not among the profile's 2"},
        {BYTES(HEAD "\x12\x00"), "at byte 9: a sample has 0 values; the profile declares 1"},
        {BYTES("\x32\x00\x12\x00"), "at byte 2: there is a sample but no sample type"},
        {BYTES(HEAD "\x12\x04\x10\x01\x08\x07"),
         "at byte 13: the profile has no location with id 7"},
        {BYTES(HEAD "\x22\x04\x08\x01\x22\x00"),
         "at byte 13: the profile has no function with id 0"},
        {BYTES(HEAD "\x22\x00"), "at byte 9: a location has the reserved id 0"},
        {BYTES(HEAD "\x1a\x02\x08\x05\x1a\x02\x08\x05"), "at byte 13: a second mapping has id 5"},
        {BYTES(HEAD "\x48\x01" HEAD "\x48\x01"),
         "at byte 20: a second start time: these are several profiles, joined end to end"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_refused(cases[i].bytes, cases[i].size, WICK_ERR_FORMAT, cases[i].message);
}

/* A profile whose one sample, at byte 13, is `depth` frames deep. `depth` is about 2^16. */
static byte_vec deep_profile(size_t depth)
{
    const size_t size = 2 + 2 * depth;
    const uint8_t start[] = {0x12, size | 0x80, size >> 7 | 0x80, size >> 14, 0x10, 0x01};
    byte_vec bytes = {0};
    assert_true(vec_append(&bytes, HEAD "\x22\x02\x08\x01", 13));
    assert_true(vec_append(&bytes, start, sizeof start));
    for (size_t i = 0; i < depth; i++)
        assert_true(vec_append(&bytes, "\x08\x01", 2));
    return bytes;
}

static void depth_is_limited(void **state)
{
    (void)state;
    byte_vec bytes = deep_profile(WICK_PROFILE_MAX_DEPTH);
    wick_profile_free(parse(bytes.items, bytes.count));
    vec_free(&bytes);
    bytes = deep_profile(WICK_PROFILE_MAX_DEPTH + 9);
    assert_refused(bytes.items, bytes.count, WICK_ERR_LIMIT,
                   "at byte 13: more frames in a stack than the limit of 65536");
    vec_free(&bytes);
}

static void writing_repairs_text_and_keeps_zero_labels(void **state)
{
    (void)state;
    struct wick_profile *const built = wick_profile_new();
    wick_profile_add_sample_type(built, "a\xff\xc3\xa9\xed\xa0\x80", "count");
    const struct wick_label labels[] = {{.key = "pid"}, {.key = "request"}};
    wick_profile_add_sample(built, &(struct wick_sample){NULL, 0, (int64_t[]){1}, 1, labels, 2});
    byte_vec bytes = serialize(built, WICK_ENCODING_PLAIN);
    struct wick_profile *const parsed = parse(bytes.items, bytes.count);

    struct wick_value_type type;
    struct wick_sample sample;
    assert_true(wick_profile_get_sample_type(parsed, 0, &type));
    assert_string_equal(type.type, "a\ufffd\u00e9\ufffd\ufffd\ufffd");
    assert_true(wick_profile_get_sample(parsed, 0, &sample));
    assert_int_equal(sample.n_labels, 2);
    assert_string_equal(sample.labels[0].unit, "pid");
    assert_string_equal(sample.labels[1].unit, "bytes");
    vec_free(&bytes);
    wick_profile_free(built);
    wick_profile_free(parsed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_trips_keep_everything),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(corruption_is_refused_or_gives_a_valid_profile),
        cmocka_unit_test(gzip_members_are_joined),
        cmocka_unit_test(sparse_unpacked_and_reordered_input_is_read),
        cmocka_unit_test(errors_give_the_place_and_the_cause),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(writing_repairs_text_and_keeps_zero_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
