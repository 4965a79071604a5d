/* formats.c: the table, and choosing a writer from it. */
#include "formats/formats.h"

#include "base/error.h"
#include "profile/options.h"

#include <stdio.h>

const struct format *const all_formats[] = {
    &format_pprof,
    &format_cpu,
    &format_heap,
    &format_jemalloc,
    &format_java_heap,
    &format_java_contention,
    &format_contention,
    &format_go_count,
    &format_go_traceback,
    &format_perf,
    &format_folded,
    &format_speedscope,
    NULL,
};

const char *wick_profile_readable_format(size_t index)
{
    for (const struct format *const *format = all_formats; *format; format++)
        if ((*format)->read && index-- == 0)
            return (*format)->name;
    return NULL;
}

const char *wick_profile_writable_format(size_t index)
{
    for (const struct format *const *format = all_formats; *format; format++)
        if ((*format)->write && index-- == 0)
            return (*format)->name;
    return NULL;
}

struct format_names formats_list(const char *(*name_at)(size_t index))
{
    struct format_names names = {""};
    for (size_t i = 0; name_at(i); i++) {
        const size_t used = strlen(names.text);
        snprintf(names.text + used, sizeof names.text - used, "%s%s", i ? ", " : "", name_at(i));
    }
    return names;
}

static const struct format *find_writer(const char *name)
{
    for (const struct format *const *format = all_formats; *format; format++)
        if ((*format)->write && (!name || strcmp((*format)->name, name) == 0))
            return *format;
    return NULL;
}

int wick_profile_write(const struct wick_profile *profile, const struct wick_write_options *options,
                       void **bytes, size_t *size, struct wick_error *err)
{
    *bytes = NULL;
    *size = 0;
    struct wick_write_options own = {0};
    int status = options_read(&own, sizeof own, options, err);
    if (status == WICK_OK)
        status = wick_profile_validate(profile, err);
    if (status != WICK_OK)
        return status;
    const struct format *const format = find_writer(own.format);
    if (!format)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "cannot write '%s'; the formats are %s",
                         own.format, formats_list(wick_profile_writable_format).text);

    struct writing writing = {
        .profile = profile, .sample_type = own.sample_type, .title = own.title};
    status = format->write(&writing, err);
    if (status == WICK_OK && !writing.bytes.items && !vec_reserve(&writing.bytes, 1))
        status = wick_fail_memory(err);
    if (status != WICK_OK)
        vec_free(&writing.bytes);
    *bytes = writing.bytes.items;
    *size = writing.bytes.count;
    return status;
}
