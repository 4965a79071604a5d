#include "cli/upload/push_files.h"

#include "base/error.h"
#include "base/file_time.h"
#include "input/sources.h"
#include "profile/kinds.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

/* Where the stamp of KIND-STAMP.pb.gz starts, or NULL. */
static const char *find_stamp(const char *file)
{
    const char *const dash = strchr(file, '-');
    return dash && file_time_parse(dash + 1, NULL) ? dash + 1 : NULL;
}

static struct push_kind kind_of_name(const char *name)
{
    const char *const file = basename(name);
    const size_t length = strcspn(file, "-.?");
    struct push_kind kind = {""};
    const struct profile_kind *const row = profile_kind_find(file, length);
    if (find_stamp(file) || (row && !row->is_foreign))
        snprintf(kind.text, sizeof kind.text, "%.*s", (int)length, file);
    return kind;
}

struct push_kind push_file_kind(const char *name, const struct wick_profile *profile)
{
    struct push_kind kind = kind_of_name(name);
    size_t index;
    struct wick_value_type type;
    if (*kind.text || wick_profile_find_sample_type(profile, NULL, &index, NULL) != WICK_OK ||
        !wick_profile_get_sample_type(profile, index, &type))
        return kind;
    /* Too many kinds have these. Only a name tells block from mutex. */
    if (fnmatch("@(samples|count|time|contentions|delay)", type.type, FNM_EXTMATCH) == 0)
        return kind;
    if (strcmp(type.type, "thread") == 0 || strcmp(type.type, "goroutine") == 0)
        type.type = "threads";
    else if (strcmp(type.type, "space") == 0 &&
             wick_profile_find_sample_type(profile, "faults", &index, NULL) != WICK_OK)
        type.type = "inuse_space"; /* As gperftools calls it. */
    const struct profile_kind *const row = profile_kind_of_type(type.type);
    snprintf(kind.text, sizeof kind.text, "%s", row ? row->name : "");
    return kind;
}

static bool read_stamp(const char *name, int64_t *time_ns)
{
    const char *const start = find_stamp(basename(name));
    return start && file_time_parse(start, time_ns);
}

/* Takes over the name, which is NULL if memory ran out. */
static int add_file(push_file_vec *files, char *name, struct wick_error *err)
{
    if (!name || !vec_push(files, (struct push_file){.name = name})) {
        free(name);
        return wick_fail_memory(err);
    }
    struct push_file *const file = &files->items[files->count - 1];
    if (read_stamp(name, &file->time_ns))
        return WICK_OK;
    struct wick_error failure;
    if (source_read(name, &file->profile, &failure) != WICK_OK) {
        if (!(file->failure = malloc(sizeof failure)))
            return wick_fail_memory(err);
        *file->failure = failure;
        return WICK_OK;
    }
    file->time_ns = wick_profile_get_number(file->profile, WICK_PROFILE_TIME_NS) ?: INT64_MAX;
    struct stat status;
    if (strcmp(name, "-") != 0 && stat(name, &status) == 0 && S_ISREG(status.st_mode)) {
        wick_profile_free(file->profile);
        file->profile = NULL;
    }
    return WICK_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): one level
static int add_directory(push_file_vec *files, const char *path, const char *kind, bool may_descend,
                         struct wick_error *err)
{
    DIR *const folder = opendir(path);
    if (!folder)
        return wick_fail_errno(err, "%s: cannot list it", path);
    const size_t first = files->count;
    const char *const slash = path[strlen(path) - 1] == '/' ? "" : "/";
    char run[PATH_MAX] = "";
    int status = WICK_OK;
    for (const struct dirent *entry; status == WICK_OK && (entry = readdir(folder));) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s%s%s", path, slash, entry->d_name);
        if (entry->d_type != DT_REG && file_time_parse(entry->d_name, NULL) &&
            strcmp(name, run) > 0)
            memcpy(run, name, sizeof run);
        if (entry->d_type != DT_DIR &&
            fnmatch("*.@(pb.gz|pb|pprof|prof)", entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0 &&
            (!kind || strcmp(kind_of_name(name).text, kind) == 0))
            status = add_file(files, strdup(name), err);
    }
    closedir(folder);
    if (status != WICK_OK || files->count > first)
        return status;
    if (*run && may_descend)
        return add_directory(files, run, kind, false, err);
    return wick_fail(err, WICK_ERR_NOT_FOUND, "%s holds no %s%sprofiles", path, kind ? kind : "",
                     kind ? " " : "");
}

static int oldest_first(const void *left, const void *right)
{
    const struct push_file *const a = left;
    const struct push_file *const b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return strverscmp(a->name, b->name);
}

int push_files_find(push_file_vec *files, char *const *inputs, const char *kind,
                    struct wick_error *err)
{
    int status = WICK_OK;
    for (; status == WICK_OK && *inputs; inputs++) {
        struct stat about;
        if (strcmp(*inputs, "-") != 0 && stat(*inputs, &about) == 0 && S_ISDIR(about.st_mode))
            status = add_directory(files, *inputs, kind, true, err);
        else
            status = add_file(files, strdup(*inputs), err);
    }
    if (files->count > 0)
        qsort(files->items, files->count, sizeof *files->items, oldest_first);
    return status;
}

void push_files_free(push_file_vec *files)
{
    vec_for_each (file, files) {
        free(file->name);
        free(file->failure);
        wick_profile_free(file->profile);
    }
    vec_free(files);
}
