/* Does with libwick-profile what `go tool pprof -proto` does, taking the same words:
 *
 *     library_driver -output=OUT [-base=FILE | -diff_base=FILE] [-normalize] [-focus=RE]
 *                    [-ignore=RE] [-hide=RE] [-tagfocus=KEY=VALUE]... FILE...
 *
 * A FILE of the form @SEED is a generated profile. */
#include "profile/program_run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LABELS = 8 };

static struct wick_error err;

static void check(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", *err.message ? err.message : "a file failed");
        exit(1);
    }
}

static struct wick_profile *load(const char *path)
{
    if (*path == '@')
        return program_run(strtoull(path + 1, NULL, 10));
    static char bytes[16 << 20];
    FILE *const file = fopen(path, "rb");
    check(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    struct wick_profile *profile;
    check(wick_profile_parse(bytes, size, &profile, &err) == WICK_OK);
    return profile;
}

static void save(const struct wick_profile *profile, const char *path)
{
    void *bytes;
    size_t size;
    check(wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, &err) == WICK_OK);
    FILE *const file = fopen(path, "wb");
    check(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    free(bytes);
}

static bool takes(const char *word, const char *option, const char **value)
{
    const bool matches = strncmp(word, option, strlen(option)) == 0;
    if (matches)
        *value = word + strlen(option);
    return matches;
}

int main(int argc, char **argv)
{
    const char *output = "", *base_path = NULL, *labels[MAX_LABELS];
    struct wick_filter filter = {.size = sizeof filter, .labels = labels};
    struct wick_merger *const merger = wick_merger_new();
    unsigned flags = 0;
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (**word != '-') {
            struct wick_profile *const input = load(*word);
            check(wick_merger_add(merger, input, &err) == WICK_OK);
            wick_profile_free(input);
        } else if (strcmp(*word, "-normalize") == 0) {
            flags |= WICK_SUBTRACT_NORMALIZE;
        } else if (takes(*word, "-diff_base=", &base_path)) {
            flags |= WICK_SUBTRACT_KEEP_BASE;
        } else if (takes(*word, "-tagfocus=", &labels[filter.n_labels])) {
            check(++filter.n_labels < MAX_LABELS);
        } else {
            check(takes(*word, "-output=", &output) || takes(*word, "-base=", &base_path) ||
                  takes(*word, "-focus=", &filter.focus) || takes(*word, "-hide=", &filter.hide) ||
                  takes(*word, "-ignore=", &filter.ignore));
        }
    }

    struct wick_profile *profile;
    check(wick_merger_take(merger, &profile, &err) == WICK_OK);
    if (base_path) {
        struct wick_profile *const sum = profile, *const base = load(base_path);
        check(wick_profile_subtract(sum, base, flags, &profile, &err) == WICK_OK);
        wick_profile_free(base);
        wick_profile_free(sum);
    }
    check(wick_profile_apply_drop_frames(profile, &err) == WICK_OK);
    check(wick_profile_filter(profile, &filter, NULL, &err) == WICK_OK);
    save(profile, output);
    wick_profile_free(profile);
    wick_merger_free(merger);
    return 0;
}
