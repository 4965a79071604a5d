#include "viewer/listing.h"

#include "base/error.h"

#include <dirent.h>
#include <sys/stat.h>

bool viewer_are_directories(const char *const *inputs, size_t n_inputs)
{
    struct stat status;
    for (size_t i = 0; i < n_inputs; i++)
        if (strcmp(inputs[i], "-") == 0 || stat(inputs[i], &status) != 0 ||
            !S_ISDIR(status.st_mode))
            return false;
    return true;
}

static int list_sources(const char *const *inputs, size_t n_inputs,
                        const struct input_options *options, source_vec *sources,
                        struct wick_error *err)
{
    int status = n_inputs == 0 ? sources_add(sources, NULL, options, err) : WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < n_inputs; i++)
        status = sources_add(sources, inputs[i], options, err);
    return status;
}

/* Unlike a report, the viewer can begin with any kind. */
static int list_first_kind(const char *const *inputs, size_t n_inputs,
                           const struct input_options *options, source_vec *sources,
                           struct wick_error *err)
{
    static const char *const fallbacks[] = {"wall", "heap", "allocs", "block", "mutex", "spans"};
    const int status = list_sources(inputs, n_inputs, options, sources, err);
    if (status != WICK_ERR_NOT_FOUND || options->kind)
        return status;
    for (size_t i = 0; i < ARRAY_COUNT(fallbacks); i++) {
        sources_free(sources);
        if (list_sources(inputs, n_inputs, &(struct input_options){.kind = fallbacks[i]}, sources,
                         NULL) == WICK_OK)
            return WICK_OK;
    }
    return status;
}

static uint32_t add_kind(struct interner *kinds, const char *path)
{
    const char *const file = basename(path);
    return interner_add(kinds, file, strcspn(file, "-."));
}

static bool are_one_kind(const source_vec *sources)
{
    struct interner kinds = {0};
    vec_for_each (source, sources)
        add_kind(&kinds, source->name);
    const bool is_one = kinds.entries.count == 1;
    interner_free(&kinds);
    return is_one;
}

/* What the files beside this one would be called as kinds, in order. */
static void guess_kinds(const char *path, struct interner *guesses)
{
    char *const folder = strndup(path, (size_t)(basename(path) - path));
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        if (strstr(entries[i]->d_name, ".p"))
            add_kind(guesses, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    free(folder);
}

int viewer_list_kinds(const char *const *inputs, size_t n_inputs,
                      const struct input_options *options, struct interner *kinds,
                      struct wick_error *err)
{
    source_vec sources = {0};
    struct interner guesses = {0};
    int status = list_first_kind(inputs, n_inputs, options, &sources, err);
    if (status == WICK_OK && sources.count > 0 && are_one_kind(&sources)) {
        if (add_kind(kinds, sources.items[0].name) == INTERNER_NONE)
            status = wick_fail_memory(err);
        guess_kinds(sources.items[0].name, &guesses);
    }
    vec_for_each (guess, &guesses.entries) {
        if (interner_find(kinds, guess->bytes, guess->size) != INTERNER_NONE)
            continue;
        sources_free(&sources);
        const struct input_options guessed = {.kind = guess->bytes};
        if (list_sources(inputs, n_inputs, &guessed, &sources, NULL) == WICK_OK &&
            interner_add_text(kinds, guess->bytes) == INTERNER_NONE)
            status = wick_fail_memory(err);
    }
    interner_free(&guesses);
    sources_free(&sources);
    return status;
}

static int oldest_first(const void *left, const void *right)
{
    const struct source *const a = left;
    const struct source *const b = right;
    return a->time_ns != b->time_ns ? (a->time_ns < b->time_ns ? -1 : 1)
                                    : strverscmp(a->name, b->name);
}

static void keep_period(source_vec *windows, const struct input_options *options)
{
    size_t count = 0;
    vec_for_each (window, windows) {
        if (window->time_ns >= options->since_ns && window->time_ns < options->until_ns)
            windows->items[count++] = *window;
        else
            free(window->name);
    }
    windows->count = count;
}

int viewer_list_windows(const char *const *inputs, size_t n_inputs,
                        const struct input_options *options, source_vec *windows,
                        struct wick_error *err)
{
    const int status = list_sources(inputs, n_inputs, options, windows, err);
    bool is_timeline = status == WICK_OK;
    /* Snapshots from several directories add up, while those in one replace each other. */
    vec_for_each (window, windows)
        is_timeline &= window->is_stamped && !(window->is_snapshot && n_inputs > 1);
    if (options->has_period)
        keep_period(windows, options);
    if (is_timeline && windows->count > 1)
        qsort(windows->items, windows->count, sizeof *windows->items, oldest_first);
    else
        sources_free(windows);
    return status;
}
