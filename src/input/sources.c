#include "input/sources.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file_time.h"
#include "input/live_find.h"
#include "profile/kinds.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

/* Some of a directory's entries, in order of name, which for wick's names is that of time. */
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

/* KIND-TIME.pb.gz, and what other tools write, such as cpu.pprof. */
static int is_profile(const struct dirent *entry)
{
    return entry->d_type != DT_DIR &&
           fnmatch("*.@(pb.gz|pb|pprof|prof)", entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0;
}

static int is_run(const struct dirent *entry)
{
    return entry->d_type != DT_REG && file_time_parse(entry->d_name, NULL);
}

static bool have_same_kind(const char *a, const char *b)
{
    return file_kind_length(a) == file_kind_length(b) && strncmp(a, b, file_kind_length(a)) == 0;
}

static const struct profile_kind *known_kind(const char *file)
{
    return profile_kind_find(file, file_kind_length(file));
}

bool file_name_time(const char *file, int64_t *time_ns)
{
    const char *const dash = strchr(file, '-');
    return dash && file_time_parse(dash + 1, time_ns);
}

/* A name that wick gave, for a kind that is not its own: a program's custom profile. */
static bool is_custom(const char *file)
{
    return !known_kind(file) && file[file_kind_length(file)] == '-' && file_name_time(file, NULL);
}

bool file_is_snapshot(const char *file)
{
    const struct profile_kind *const kind = known_kind(file);
    return kind ? kind->is_snapshot : is_custom(file);
}

static bool holds_kind(const struct input *input, const char *kind)
{
    return interner_find(&input->kinds, kind, strlen(kind)) != INTERNER_NONE;
}

/* Without --kind: the preferred kind, the one that the sample type suggests, the default one, or
 * the only one. NULL means every file, since their names say nothing of kinds. */
static const char *choose_kind(const struct input *input, const struct listing *files,
                               const struct input_options *options)
{
    if (options->kind)
        return options->kind;
    if (!options->type && options->preferred_kind && holds_kind(input, options->preferred_kind))
        return options->preferred_kind;
    const char *found = NULL;
    size_t n_found = 0;
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++) {
        if (!holds_kind(input, kind->name))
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

bool input_is_directory(const char *name)
{
    struct stat status;
    return strcmp(name, "-") != 0 && stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

/* 0 if unknown. */
static int64_t last_change_ns(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 ? timespec_ns(status.st_mtim) : 0;
}

/* A copy has the times of its copying, and a file server may have a clock of its own. */
bool source_predates_clock_step(const struct source *source, int64_t directory_changed_ns)
{
    const int64_t least_ns = source->time_ns - NS_PER_SECOND;
    return source->has_time_in_name && least_ns > directory_changed_ns &&
           last_change_ns(source->name) > least_ns;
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

static int add_file(source_vec *sources, const char *directory, const char *file,
                    struct wick_error *err)
{
    struct source source = {.name = join(directory, file)};
    source.has_time_in_name = file_name_time(file, &source.time_ns);
    if (!source.has_time_in_name)
        source.time_ns = last_change_ns(source.name);
    return add_source(sources, source, err);
}

static int compare_times(const void *left, const void *right)
{
    const struct source *const a = left;
    const struct source *const b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return strverscmp(a->name, b->name);
}

static void sort_by_time(source_vec *sources)
{
    if (sources->count > 1)
        qsort(sources->items, sources->count, sizeof *sources->items, compare_times);
}

static int fail_no_kind(const struct input *input, const char *path, const char *kind,
                        const char *option, struct wick_error *err)
{
    const pid_t writer = input->kinds.entries.count == 0 ? live_find_writer(path) : 0;
    if (writer != 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "%s holds no profiles yet, since its run is still going; ask the run "
                         "itself, as in: wick top pid:%d",
                         path, writer);
    if (input->kinds.entries.count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "%s holds no profiles; if its run is still going, wait for it to end",
                         path);
    char kinds[256] = "";
    vec_for_each (held, &input->kinds.entries) {
        const size_t used = strlen(kinds);
        snprintf(kinds + used, sizeof kinds - used, "%s%s", used ? ", " : "", held->bytes);
    }
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "%s holds no '%s' profile; name a file, or use %s with one of: %s", path, kind,
                     option ?: "--kind", kinds);
}

static void input_close(struct input *input)
{
    sources_free(&input->sources);
    sources_free(&input->windows);
    interner_free(&input->kinds);
}

static int open_files(struct input *input, const char *path, const struct input_options *options,
                      struct wick_error *err)
{
    input_close(input);
    struct listing files;
    int status = list(&files, path, is_profile, err);
    /* Asked after the listing, so that it is no earlier than any file in it. */
    *input = (struct input){
        .is_directory = true, .is_snapshot = true, .changed_ns = last_change_ns(path)};
    for (int i = 0; status == WICK_OK && i < files.count; i++) {
        const char *const file = files.entries[i]->d_name;
        if (interner_add(&input->kinds, file, file_kind_length(file)) == INTERNER_NONE)
            status = wick_fail_memory(err);
    }
    const char *const kind = choose_kind(input, &files, options);
    for (int i = 0; status == WICK_OK && i < files.count; i++) {
        const char *const file = files.entries[i]->d_name;
        const bool is_chosen =
            !kind || (file_kind_length(file) == strlen(kind) && have_same_kind(file, kind));
        const struct profile_kind *const known = known_kind(file);
        struct source window = {.has_time_in_name = true, .is_chosen = is_chosen};
        if (known && !known->is_snapshot && file_name_time(file, &window.time_ns)) {
            window.name = join(path, file);
            status = add_source(&input->windows, window, err);
        }
        if (status == WICK_OK && is_chosen) {
            status = add_file(&input->sources, path, file, err);
            input->is_snapshot &= file_is_snapshot(file);
        }
    }
    listing_free(&files);
    sort_by_time(&input->windows);
    if (input->is_snapshot)
        sort_by_time(&input->sources);
    if (status == WICK_OK && input->sources.count == 0)
        return fail_no_kind(input, path, kind, options->kind_option, err);
    return status;
}

/* Gives a path to free, or NULL if the directory holds no run. */
static int find_newest_run(const char *path, char **run, struct wick_error *err)
{
    *run = NULL;
    struct listing runs;
    int status = list(&runs, path, is_run, err);
    const int64_t changed_ns = last_change_ns(path);
    for (int i = runs.count; status == WICK_OK && !*run && i-- > 0;) {
        struct source folder = {.name = join(path, runs.entries[i]->d_name)};
        folder.has_time_in_name = file_time_parse(runs.entries[i]->d_name, &folder.time_ns);
        if (!folder.name)
            status = wick_fail_memory(err);
        else if (i > 0 && source_predates_clock_step(&folder, changed_ns))
            free(folder.name);
        else
            *run = folder.name;
    }
    listing_free(&runs);
    return status;
}

uint64_t input_directory_version(const char *name)
{
    struct stat status;
    char *run = NULL;
    name = name ?: RUNS_FOLDER;
    if (stat(name, &status) != 0 || !S_ISDIR(status.st_mode))
        return 0;
    if (status.st_nlink != 2) /* Otherwise it holds no folder, and a long listing is spared. */
        find_newest_run(name, &run, NULL);
    const uint64_t version =
        hash_pair((uint64_t)timespec_ns(status.st_mtim), (uint64_t)last_change_ns(run));
    free(run);
    return version;
}

static int open_directory(struct input *input, const char *path,
                          const struct input_options *options, struct wick_error *err)
{
    const int status = open_files(input, path, options, err);
    char *run;
    if (status != WICK_ERR_NOT_FOUND || find_newest_run(path, &run, NULL) != WICK_OK || !run)
        return status;
    const int run_status = open_files(input, run, options, err);
    free(run);
    return run_status;
}

static int open_newest_run(struct input *input, const struct input_options *options,
                           struct wick_error *err)
{
    char *run = NULL;
    int status =
        input_is_directory(RUNS_FOLDER) ? find_newest_run(RUNS_FOLDER, &run, err) : WICK_OK;
    if (run)
        status = open_files(input, run, options, err);
    else if (status == WICK_OK)
        status = wick_fail(err, WICK_ERR_NOT_FOUND,
                           "there is no run under ./" RUNS_FOLDER "; record one with "
                           "'wick run -- COMMAND', or name a profile");
    free(run);
    return status;
}

int inputs_open(input_vec *inputs, const char *const *names, size_t count,
                const struct input_options *options, struct wick_error *err)
{
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < MAX(count, 1); i++) {
        if (!vec_push(inputs, (struct input){0}))
            return wick_fail_memory(err);
        struct input *const input = &inputs->items[inputs->count - 1];
        if (count == 0)
            status = open_newest_run(input, options, err);
        else if (input_is_directory(names[i]))
            status = open_directory(input, names[i], options, err);
        else
            status = add_source(&input->sources, (struct source){.name = strdup(names[i])}, err);
    }
    return status;
}

void inputs_close(input_vec *inputs)
{
    vec_for_each (input, inputs)
        input_close(input);
    vec_free(inputs);
}

static int list_files(source_vec *sources, const char *path, struct wick_error *err)
{
    struct listing files;
    int status = list(&files, path, is_profile, err);
    for (int i = 0; status == WICK_OK && i < files.count; i++)
        status = add_file(sources, path, files.entries[i]->d_name, err);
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
        else if (input_is_directory(run))
            status = list_files(sources, run, err);
        free(run);
    }
    listing_free(&runs);
    sort_by_time(sources);
    return status;
}

void sources_free(source_vec *sources)
{
    vec_for_each (source, sources)
        free(source->name);
    vec_free(sources);
}
