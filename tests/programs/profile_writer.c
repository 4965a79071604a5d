/* A user of libwick-profile, in what C99 and C++ have in common.
 *
 *     profile_writer gzip|plain NAME     writes a profile with every field, whose leaf is NAME
 *     profile_writer gzip|plain          parses standard input and writes it again */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wick/profile.h>

static void describe(struct wick_profile *profile)
{
    wick_profile_add_sample_type(profile, "cpu", "nanoseconds");
    wick_profile_add_sample_type(profile, "samples", "count");
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, 1700000000000000000);
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS, 2000000000);
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, 10000000);
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_TYPE, "cpu");
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, "nanoseconds");
    wick_profile_set_text(profile, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "cpu");
    wick_profile_set_text(profile, WICK_PROFILE_DROP_FRAMES, "drop.*");
    wick_profile_set_text(profile, WICK_PROFILE_KEEP_FRAMES, "dropper");
    wick_profile_set_text(profile, WICK_PROFILE_DOC_URL, "https://example.com/doc");
    wick_profile_add_comment(profile, "a caveat");
}

static struct wick_profile *build(const char *name)
{
    struct wick_profile *const profile = wick_profile_new();
    describe(profile);
    const struct wick_mapping mapping = {0x1000, 0x9000, 0x200, "/opt/app", "abc123",
                                         true,   true,   true,  true};
    const struct wick_function inlined = {name, "_Z4leafv", "leaf.cc", 10};
    const struct wick_function outer = {"outer", "outer", "outer.cc", 20};
    const struct wick_line lines[] = {{wick_profile_add_function(profile, &inlined), 11, 5},
                                      {wick_profile_add_function(profile, &outer), 22, 0}};
    const struct wick_location leaf = {wick_profile_add_mapping(profile, &mapping), 0x1234, lines,
                                       2, true};
    const wick_id stack[] = {wick_profile_add_location(profile, &leaf),
                             wick_profile_add_frame(profile, "main")};
    const int64_t values[] = {30000000, 3};
    const struct wick_label labels[] = {
        {"thread", "worker", 0, NULL}, {"size", NULL, 64, "bytes"}, {"shard", NULL, 0, NULL}};
    const struct wick_sample sample = {stack, 2, values, 2, labels, 3};
    wick_profile_add_sample(profile, &sample);
    return profile;
}

int main(int argc, char **argv)
{
    static char input[16 << 20];
    struct wick_profile *profile = argc > 2 ? build(argv[2]) : NULL;
    const enum wick_encoding encoding =
        argc > 1 && strcmp(argv[1], "plain") == 0 ? WICK_ENCODING_PLAIN : WICK_ENCODING_GZIP;
    struct wick_error err;
    void *bytes;
    size_t size;

    if ((argc <= 2 &&
         wick_profile_parse(input, fread(input, 1, sizeof input, stdin), &profile, &err)) ||
        wick_profile_serialize(profile, encoding, &bytes, &size, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    fwrite(bytes, 1, size, stdout);
    free(bytes);
    wick_profile_free(profile);
    return EXIT_SUCCESS;
}
