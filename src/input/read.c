/* read.c: one source to one profile. */
#include "base/error.h"
#include "base/units.h"
#include "formats/formats.h"
#include "input/input.h"
#include "input/live.h"
#include "input/url.h"
#include "profile/kinds.h"
#include "profile/model.h"
#include "symbols/demangle.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_input(const char *name)
{
    return strcmp(name, "-") == 0;
}

struct source_title source_title(const char *name)
{
    char *const safe = url_is(name) ? url_redact(name) : NULL;
    if (url_is(name))
        name = safe ? safe : "a URL";
    struct source_title title;
    snprintf(title.text, sizeof title.text, "%s",
             is_standard_input(name) ? "standard input" : name);
    free(safe);
    return title;
}

void input_warn(const struct input_options *options, const char *name, const char *format, ...)
{
    char line[2048];
    const size_t size =
        name ? (size_t)snprintf(line, sizeof line, "%s: ", source_title(name).text) : 0;
    va_list args;
    va_start(args, format);
    vsnprintf(line + size, sizeof line - size, format, args);
    va_end(args);
    if (options->warn)
        options->warn(options->context, line);
}

void source_cache_free(struct source_cache *cache)
{
    interner_free(&cache->names);
    vec_for_each (bytes, &cache->contents)
        vec_free(bytes);
    vec_free(&cache->contents);
}

static int read_descriptor(int fd, byte_vec *bytes, struct wick_error *err)
{
    if (isatty(fd))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "is a terminal; pipe a profile in, or name a file");
    if (file_read_all(fd, WICK_PROFILE_MAX_BYTES, bytes))
        return WICK_OK;
    if (errno == EFBIG)
        return wick_fail(err, WICK_ERR_LIMIT, "larger than the limit of %s",
                         units_format(WICK_PROFILE_MAX_BYTES, "bytes").text);
    return wick_fail_errno(err, "cannot read it");
}

static int keep_copy(struct source_cache *cache, const char *name, const byte_vec *bytes,
                     struct wick_error *err)
{
    byte_vec copy = {0};
    if (vec_append(&copy, bytes->items, bytes->count) && vec_reserve(&cache->contents, 1) &&
        interner_add_text(&cache->names, name) != INTERNER_NONE) {
        cache->contents.items[cache->contents.count++] = copy;
        return WICK_OK;
    }
    vec_free(&copy);
    return wick_fail_memory(err);
}

static int read_file(const char *name, struct source_cache *cache, byte_vec *bytes,
                     struct wick_error *err)
{
    const uint32_t known = cache ? interner_find(&cache->names, name, strlen(name)) : INTERNER_NONE;
    if (known != INTERNER_NONE) {
        const byte_vec *const kept = &cache->contents.items[known];
        return vec_append(bytes, kept->items, kept->count) ? WICK_OK : wick_fail_memory(err);
    }
    const int fd =
        is_standard_input(name) ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return wick_fail_errno(err, "cannot open it");
    struct stat file;
    int status = read_descriptor(fd, bytes, err);
    if (status == WICK_OK && cache &&
        (is_standard_input(name) || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)))
        status = keep_copy(cache, name, bytes, err);
    if (!is_standard_input(name))
        close(fd);
    return status;
}

static const char *choose_live_kind(const struct input_options *input)
{
    if (input->kind || !input->type)
        return input->kind ?: input->preferred_kind ?: INPUT_DEFAULT_KIND;
    const struct profile_kind *const kind = profile_kind_of_type(input->type);
    return kind ? kind->name : INPUT_DEFAULT_KIND;
}

int source_read_bytes(const char *name, const struct input_options *input, byte_vec *bytes,
                      struct wick_error *err)
{
    struct live_request request;
    if (live_is_source(name))
        return live_parse_source(name, choose_live_kind(input), &request, err)
                   ?: live_ask(&request, input->live_wait, bytes, err);
    if (url_is(name))
        return url_fetch(name, (size_t)WICK_PROFILE_MAX_BYTES, input->live_wait, bytes, err);
    return read_file(name, input->cache, bytes, err);
}

struct named_source {
    const char *name;
    const struct input_options *options;
};

static void warn_of_source(void *context, const char *message)
{
    const struct named_source *const source = context;
    input_warn(source->options, source->name, "%s", message);
}

int source_load(const char *name, const struct input_options *options,
                struct wick_profile **profile, const char **format, struct times *times,
                struct wick_error *err)
{
    *profile = NULL;
    const struct wick_read_options reading = {sizeof reading, warn_of_source,
                                              &(struct named_source){name, options}};
    byte_vec bytes = {0};
    const int status =
        source_read_bytes(name, options, &bytes, err)
            ?: source_parse(bytes.items, bytes.count, &reading, profile, format, times, err);
    vec_free(&bytes);
    return status;
}

/* perf leaves Rust mangled, and C++ too if it was built without a demangler. */
static void demangle_functions(struct wick_profile *profile)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* For the signal that is borrowed. */
    struct demangler demangler = {0};
    pthread_mutex_lock(&lock);
    vec_for_each (function, &profile->functions) {
        char *const name = is_mangled(function->name) ? demangle(&demangler, function->name) : NULL;
        char *whole;
        if (name && asprintf(&whole, "%s%s", name, strstr(function->name, "@plt") ?: "") >= 0) {
            function->system_name = function->name;
            function->name = profile_intern(profile, whole);
            free(whole);
        }
        free(name);
    }
    pthread_mutex_unlock(&lock);
    profile_drop_indexes(profile);
}

int source_parse(const void *bytes, size_t size, const struct wick_read_options *options,
                 struct wick_profile **profile, const char **format, struct times *times,
                 struct wick_error *err)
{
    const char *found;
    const int status = formats_read_timed(bytes, size, options, profile, &found, times, err);
    if (status == WICK_OK && strcmp(found, "perf-script") == 0)
        demangle_functions(*profile);
    if (format)
        *format = found;
    return status;
}

int source_read(const char *name, struct wick_profile **profile, struct wick_error *err)
{
    const int status = source_load(name, &(struct input_options){0}, profile, NULL, NULL, err);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(name).text);
    return status;
}
