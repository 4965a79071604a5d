/* fuzz_reader.c: the libFuzzer target for the reader that $WICK_FUZZ_READER names, or for "any".
 * Without that variable it lists the targets.
 *
 * A failure must have a message. A success must be a valid profile that every writer takes or
 * refuses cleanly, and whose pprof reads back. */
#include "formats/formats.h"

#include <stdio.h>

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct format *chosen[2];

static void require(bool holds, const char *what, const struct wick_error *err)
{
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", what, err->message);
    abort();
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *const name = getenv("WICK_FUZZ_READER");
    for (const struct format *const *format = all_formats; name && *format; format++)
        if ((*format)->read && strcmp((*format)->name, name) == 0)
            chosen[0] = *format;
    if (chosen[0] || (name && strcmp(name, "any") == 0))
        return 0;
    for (size_t i = 0; wick_profile_readable_format(i); i++)
        puts(wick_profile_readable_format(i));
    puts("any");
    exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void check_warning(void *context, const char *message)
{
    require(strlen(message) > 0, "an empty warning", context);
}

static void check_pprof(const struct wick_profile *profile)
{
    struct wick_error err = {0};
    struct wick_profile *again = NULL;
    void *bytes = NULL;
    size_t size = 0;
    require(wick_profile_serialize(profile, WICK_ENCODING_PLAIN, &bytes, &size, &err) == WICK_OK &&
                wick_profile_parse(bytes, size, &again, &err) == WICK_OK,
            "its pprof does not read back", &err);
    require(again->samples.count == profile->samples.count, "samples were lost", &err);
    wick_profile_free(again);
    free(bytes);
}

static void check_writer(const struct wick_profile *profile, const char *format)
{
    const struct wick_write_options options = {.size = sizeof options, .format = format};
    struct wick_error err = {0};
    void *bytes;
    size_t size;
    const int status = wick_profile_write(profile, &options, &bytes, &size, &err);
    require(status == WICK_OK || (!bytes && *err.message), "a writer failed unclearly", &err);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct wick_error err = {0};
    const struct wick_read_options options = {sizeof options, check_warning, &err};
    struct wick_profile *profile;
    const int status =
        formats_read(chosen[0] ? chosen : all_formats, bytes, size, &options, &profile, NULL, &err);
    if (status != WICK_OK) {
        require(!profile && err.code == status && *err.message, "an unclear failure", &err);
        return 0;
    }
    require(wick_profile_validate(profile, &err) == WICK_OK, "an invalid profile", &err);
    check_pprof(profile);
    check_writer(profile, "folded");
    check_writer(profile, "speedscope");
    wick_profile_free(profile);
    return 0;
}
