/* read.c: one source to one profile. */
#include "base/error.h"
#include "base/units.h"
#include "input/input.h"
#include "input/live.h"
#include "input/url.h"
#include "profile/kinds.h"
#include "profile/model.h"
#include "symbols/demangle.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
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
    if (is_standard_input(name))
        return read_descriptor(STDIN_FILENO, bytes, err);
    if (url_is(name))
        return url_fetch(name, (size_t)WICK_PROFILE_MAX_BYTES, input->live_wait, bytes, err);
    const int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return wick_fail_errno(err, "cannot open it");
    const int status = read_descriptor(fd, bytes, err);
    close(fd);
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
                 struct wick_profile **profile, const char **format, struct wick_error *err)
{
    const char *found;
    const int status = wick_profile_read(bytes, size, options, profile, &found, err);
    if (status == WICK_OK && strcmp(found, "perf-script") == 0)
        demangle_functions(*profile);
    if (format)
        *format = found;
    return status;
}

int source_read(const char *name, struct wick_profile **profile, struct wick_error *err)
{
    *profile = NULL;
    byte_vec bytes = {0};
    const int status = source_read_bytes(name, &(struct input_options){0}, &bytes, err)
                           ?: source_parse(bytes.items, bytes.count, NULL, profile, NULL, err);
    vec_free(&bytes);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(name).text);
    return status;
}
