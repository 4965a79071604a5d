/* fuzz_host.c: runs the target (target.h) that $WICK_FUZZ_READER names, after writing its seeds to
 * the folder $WICK_FUZZ_SEEDS, if that is set. Without a name it lists the targets. */
#include "target.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct target *const targets[] = {&target_unwind,   &target_elf,     &target_arena,
                                               &target_messages, &target_control, &target_spool,
                                               &target_perf_map};
static const struct target *chosen;

void require_valid(struct wick_profile *profile)
{
    struct wick_error err = {0};
    struct wick_profile *again = NULL;
    void *bytes = NULL;
    size_t size = 0;
    require(wick_profile_validate(profile, &err) == WICK_OK &&
                wick_profile_serialize(profile, WICK_ENCODING_PLAIN, &bytes, &size, &err) ==
                    WICK_OK &&
                wick_profile_parse(bytes, size, &again, &err) == WICK_OK,
            err.message);
    wick_profile_free(again);
    wick_profile_free(profile);
    free(bytes);
}

void seed_append(byte_vec *seed, const void *bytes, size_t size)
{
    require(vec_append(seed, bytes, size), "no memory for a seed");
}

void seed_append_file(byte_vec *seed, const char *path)
{
    char bytes[4096];
    FILE *const file = fopen(path, "rb");
    require(file, path);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        seed_append(seed, bytes, size);
    fclose(file);
}

void seed_save(byte_vec *seed)
{
    static unsigned count;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", getenv("WICK_FUZZ_SEEDS"), count++);
    FILE *const file = fopen(path, "wb");
    require(file && fwrite(seed->items, seed->count, 1, file) == 1 && fclose(file) == 0, path);
    seed->count = 0;
}

int memory_file(const void *bytes, size_t size, size_t file_size)
{
    const int fd = memfd_create("fuzz", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    require(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size &&
                ftruncate(fd, (off_t)file_size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0,
            "no memfd: a descriptor leaks");
    return fd;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *const name = getenv("WICK_FUZZ_READER");
    for (size_t i = 0; i < ARRAY_COUNT(targets); i++) {
        if (!name)
            puts(targets[i]->name);
        else if (strcmp(targets[i]->name, name) == 0)
            chosen = targets[i];
    }
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    unsetenv("DEBUGINFOD_URLS");
    if (getenv("WICK_FUZZ_SEEDS"))
        chosen->make_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    chosen->run(bytes, size);
    return 0;
}
