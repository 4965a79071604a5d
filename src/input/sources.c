#include "input/sources.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/error.h"
#include "base/file_time.h"
#include "profile/kinds.h"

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
    return entry->d_type != DT_REG && file_time_parse(entry->d_name, NULL);
}

static size_t kind_length(const char *file)
{
    return strcspn(file, "-.");
}

static bool have_same_kind(const char *a, const char *b)
{
    return kind_length(a) == kind_length(b) && strncmp(a, b, kind_length(a)) == 0;
}

static const struct profile_kind *known_kind(const char *file)
{
    return profile_kind_find(file, kind_length(file));
}

/* A name that wick gave, for a kind that is not its own: a program's custom profile. */
static bool is_custom(const char *file)
{
    const char *const end = file + kind_length(file);
    return !known_kind(file) && *end == '-' && file_time_parse(end + 1, NULL);
}

static bool holds_kind(const struct listing *files, const char *kind)
{
    for (int i = 0; i < files->count; i++)
        if (have_same_kind(files->entries[i]->d_name, kind))
            return true;
    return false;
}

/* Without --kind: the preferred kind, the one that the sample type suggests, the default one, or
 * the only one. NULL means every file, since their names say nothing of kinds. */
static const char *choose_kind(const struct listing *files, const struct input_options *options)
{
    if (options->kind)
        return options->kind;
    if (!options->type && options->preferred_kind && holds_kind(files, options->preferred_kind))
        return options->preferred_kind;
    const char *found = NULL;
    size_t n_found = 0;
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++) {
        if (!holds_kind(files, kind->name))
            continue;
        found = kind->name;
        n_found++;
        if (options->type && profile_kind_has_type(kind, options->type))
            return found;
    }
    if (n_found > 0)
        return n_found > 1 ? INPUT_DEFAULT_KIND : found;
    /* Different custom profiles have the same sample types, but must not be added up. */
    for (int i = 1; i < files->count; i++) {
        const char *const file = files->entries[i]->d_name;
        if (is_custom(file) && is_custom(files->entries[i - 1]->d_name) &&
            !have_same_kind(file, files->entries[i - 1]->d_name))
            return INPUT_DEFAULT_KIND;
    }
    return NULL;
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

/* Takes over the name, which is NULL if memory ran out. */
static int add_source(source_vec *sources, struct source source, struct wick_error *err)
{
    if (source.name && vec_push(sources, source))
        return WICK_OK;
    free(source.name);
    return wick_fail_memory(err);
}

static struct source file_source(const char *directory, const char *file)
{
    struct source source = {.name = join(directory, file)};
    const char *const dash = strchr(file, '-');
    struct stat status;
    source.is_stamped = dash && file_time_parse(dash + 1, &source.time_ns);
    if (!source.is_stamped && source.name && stat(source.name, &status) == 0)
        source.time_ns = timespec_ns(status.st_mtim);
    return source;
}

static int newest_first(const void *left, const void *right)
{
    const struct source *const a = left;
    const struct source *const b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? -1 : 1;
    return strverscmp(b->name, a->name);
}

static void order_snapshots(struct source *snapshots, size_t count)
{
    qsort(snapshots, count, sizeof *snapshots, newest_first);
    for (size_t i = 0; i < count; i++) {
        snapshots[i].is_snapshot = true;
        snapshots[i].is_fallback = i > 0;
    }
}

static int fail_no_kind(const char *path, const struct listing *files, const char *kind,
                        const char *option, struct wick_error *err)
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
                     "%s holds no '%s' profile; name a file, or use %s with one of: %s", path, kind,
                     option ?: "--kind", kinds);
}

static int add_files(source_vec *sources, const char *path, const struct input_options *options,
                     struct wick_error *err)
{
    const size_t first = sources->count;
    struct listing files;
    int status = list(&files, path, is_profile, err);
    const char *const kind = choose_kind(&files, options);
    bool are_custom = true;
    for (int i = 0; status == WICK_OK && i < files.count; i++) {
        const char *const file = files.entries[i]->d_name;
        if (kind && (kind_length(file) != strlen(kind) || !have_same_kind(file, kind)))
            continue;
        status = add_source(sources, file_source(path, file), err);
        are_custom &= is_custom(file);
    }
    const struct profile_kind *const known = kind ? known_kind(kind) : NULL;
    if (status == WICK_OK && sources->count == first)
        status = fail_no_kind(path, &files, kind, options->kind_option, err);
    else if (status == WICK_OK && (known ? known->is_snapshot : are_custom))
        order_snapshots(sources->items + first, sources->count - first);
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

static int add_directory(source_vec *sources, const char *path, const struct input_options *options,
                         struct wick_error *err)
{
    const int status = add_files(sources, path, options, err);
    char *run;
    if (status != WICK_ERR_NOT_FOUND || find_newest_run(path, &run, NULL) != WICK_OK || !run)
        return status;
    const int run_status = add_files(sources, run, options, err);
    free(run);
    return run_status;
}

static int add_newest_run(source_vec *sources, const struct input_options *options,
                          struct wick_error *err)
{
    char *run = NULL;
    int status = is_directory(RUNS_FOLDER) ? find_newest_run(RUNS_FOLDER, &run, err) : WICK_OK;
    if (run)
        status = add_files(sources, run, options, err);
    else if (status == WICK_OK)
        status = wick_fail(err, WICK_ERR_NOT_FOUND,
                           "there is no run under ./" RUNS_FOLDER "; record one with "
                           "'wick run -- COMMAND', or name a profile");
    free(run);
    return status;
}

int sources_add(source_vec *sources, const char *input, const struct input_options *options,
                struct wick_error *err)
{
    if (!input)
        return add_newest_run(sources, options, err);
    if (strcmp(input, "-") != 0 && is_directory(input))
        return add_directory(sources, input, options, err);
    return add_source(sources, (struct source){.name = strdup(input)}, err);
}

static int list_files(source_vec *sources, const char *path, struct wick_error *err)
{
    struct listing files;
    int status = list(&files, path, is_profile, err);
    for (int i = 0; status == WICK_OK && i < files.count; i++)
        status = add_source(sources, file_source(path, files.entries[i]->d_name), err);
    listing_free(&files);
    return status;
}

int sources_list_all(source_vec *sources, const char *directory, struct wick_error *err)
{
    struct listing runs = {0};
    int status = list_files(sources, directory, err) ?: list(&runs, directory, is_run, err);
    for (int i = 0; status == WICK_OK && i < runs.count; i++) {
        char *const run = join(directory, runs.entries[i]->d_name);
        if (!run)
            status = wick_fail_memory(err);
        else if (is_directory(run))
            status = list_files(sources, run, err);
        free(run);
    }
    listing_free(&runs);
    return status;
}

size_t source_kind_length(const struct source *source)
{
    return kind_length(basename(source->name));
}

void sources_free(source_vec *sources)
{
    vec_for_each (source, sources)
        free(source->name);
    vec_free(sources);
}
