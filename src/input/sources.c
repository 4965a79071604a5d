/* sources.c: finds the profiles in directories. */
#include "base/error.h"
#include "base/stamp.h"
#include "input/input.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

/* Some of a directory's entries, in order of name, which for stamped names is that of time. */
struct listing {
    struct dirent **entries;
    int count;
};

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int list(struct listing *listing, const char *path, int (*wanted)(const struct dirent *),
                struct wick_error *err)
{
    *listing = (struct listing){0};
    const int count = scandir(path, &listing->entries, wanted, by_name);
    if (count < 0)
        return wick_fail_errno(err, "%s: cannot list it", path);
    listing->count = count;
    return WICK_OK;
}

static void listing_free(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

/* KIND-STAMP.pb.gz, and what other tools write, such as cpu.pprof. */
static int is_profile(const struct dirent *entry)
{
    return entry->d_type != DT_DIR &&
           fnmatch("*.@(pb.gz|pb|pprof|prof)", entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0;
}

static int is_run(const struct dirent *entry)
{
    return entry->d_type != DT_REG && stamp_starts(entry->d_name);
}

static size_t kind_length(const char *file)
{
    return strcspn(file, "-.");
}

static bool have_same_kind(const char *a, const char *b)
{
    return kind_length(a) == kind_length(b) && strncmp(a, b, kind_length(a)) == 0;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Returns NULL if memory ran out. */
static char *join(const char *directory, const char *name)
{
    const bool has_slash = directory[strlen(directory) - 1] == '/';
    char *path;
    return asprintf(&path, "%s%s%s", directory, has_slash ? "" : "/", name) < 0 ? NULL : path;
}

/* Takes over `name`, which is NULL if memory ran out. */
static int add_name(struct sources *sources, char *name, struct wick_error *err)
{
    if (name && vec_push(&sources->names, name))
        return WICK_OK;
    free(name);
    return wick_fail_memory(err);
}

static int fail_no_kind(const char *path, const struct listing *files, const char *kind,
                        struct wick_error *err)
{
    if (files->count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "%s holds no profiles; if its run is still going, wait for it to end",
                         path);
    char kinds[256] = "";
    for (int i = 0; i < files->count; i++) {
        const char *const file = files->entries[i]->d_name;
        const size_t used = strlen(kinds);
        if (i == 0 || !have_same_kind(file, files->entries[i - 1]->d_name))
            snprintf(kinds + used, sizeof kinds - used, "%s%.*s", i ? ", " : "",
                     (int)kind_length(file), file);
    }
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "%s holds no '%s' profile; name a file, or use --kind with one of: %s", path,
                     kind, kinds);
}

static int add_files(struct sources *sources, const char *path, const char *kind,
                     struct wick_error *err)
{
    const size_t count_before = sources->names.count;
    struct listing files;
    int status = list(&files, path, is_profile, err);
    for (int i = 0; status == WICK_OK && i < files.count; i++) {
        const char *const file = files.entries[i]->d_name;
        if (kind_length(file) == strlen(kind) && have_same_kind(file, kind))
            status = add_name(sources, join(path, file), err);
    }
    if (status == WICK_OK && sources->names.count == count_before)
        status = fail_no_kind(path, &files, kind, err);
    listing_free(&files);
    return status;
}

/* Gives a path to free, or NULL if the directory holds no run. */
static int find_newest_run(const char *path, char **run, struct wick_error *err)
{
    *run = NULL;
    struct listing runs;
    int status = list(&runs, path, is_run, err);
    if (runs.count > 0) {
        *run = join(path, runs.entries[runs.count - 1]->d_name);
        status = *run ? WICK_OK : wick_fail_memory(err);
    }
    listing_free(&runs);
    return status;
}

static int add_directory(struct sources *sources, const char *path, const char *kind,
                         struct wick_error *err)
{
    const int status = add_files(sources, path, kind, err);
    char *run;
    if (status != WICK_ERR_NOT_FOUND || find_newest_run(path, &run, NULL) != WICK_OK || !run)
        return status;
    const int run_status = add_files(sources, run, kind, err);
    free(run);
    return run_status;
}

static int add_newest_run(struct sources *sources, const char *kind, struct wick_error *err)
{
    char *run = NULL;
    int status = is_directory(RUNS_FOLDER) ? find_newest_run(RUNS_FOLDER, &run, err) : WICK_OK;
    if (run)
        status = add_files(sources, run, kind, err);
    else if (status == WICK_OK)
        status = wick_fail(err, WICK_ERR_NOT_FOUND,
                           "there is no run under ./" RUNS_FOLDER "; record one with "
                           "'wick run -- COMMAND', or name a profile");
    free(run);
    return status;
}

int sources_add(struct sources *sources, const char *input, const char *kind,
                struct wick_error *err)
{
    if (!kind)
        kind = INPUT_DEFAULT_KIND;
    if (!input)
        return add_newest_run(sources, kind, err);
    if (strcmp(input, "-") != 0 && is_directory(input))
        return add_directory(sources, input, kind, err);
    return add_name(sources, strdup(input), err);
}

void sources_free(struct sources *sources)
{
    vec_for_each (name, &sources->names)
        free(*name);
    vec_free(&sources->names);
}
