#include "input/events.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file_time.h"
#include "input/url.h"
#include "input/windows.h"
#include "profile/bookkeeping.h"
#include "times/read.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* A name that is taken moves to the next millisecond, so agents that share a directory can push a
 * profile and its times this far apart. */
enum { MAX_SHIFT_MS = 16 };

struct path {
    char text[PATH_MAX];
};

static bool name_times_file(const char *name, int64_t time_ms, struct path *path)
{
    if (url_is(name) || time_ms < 0)
        return false;
    return snprintf(path->text, sizeof path->text, "%.*s" TIMES_FILE_PREFIX "-%s" TIMES_FILE_SUFFIX,
                    (int)(basename(name) - name), name, file_time_format(time_ms).text) < PATH_MAX;
}

static int64_t regular_file_bytes(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size ?: 1 : 0;
}

int64_t times_file_bytes(const char *neighbour, int64_t start_ns)
{
    struct path path;
    int64_t bytes = 0;
    for (int shift_ms = 0; bytes == 0 && shift_ms >= -1; shift_ms--)
        if (name_times_file(neighbour, start_ns / NS_PER_MS + shift_ms, &path))
            bytes = regular_file_bytes(path.text);
    return bytes;
}

static void copy_kind(const char *name, char kind[static sizeof(struct timed_profile){0}.kind])
{
    snprintf(kind, sizeof(struct timed_profile){0}.kind, "%.*s",
             (int)file_kind_length(basename(name)), basename(name));
}

int source_find_times(const char *name, const struct input_options *options,
                      const struct wick_profile *profile, struct times *times,
                      struct wick_error *err)
{
    char kind[sizeof(struct timed_profile){0}.kind];
    copy_kind(name, kind);
    int64_t time_ns = 0;
    bool is_found = times->is_known || !file_name_time(basename(name), &time_ns) ||
                    profile_run_window(profile).number == 0;
    for (int i = 0; !is_found && i <= 2 * MAX_SHIFT_MS; i++) {
        struct path path;
        if (!name_times_file(name, time_ns / NS_PER_MS + (i % 2 ? (i + 1) / 2 : -i / 2), &path) ||
            regular_file_bytes(path.text) == 0)
            continue;
        struct wick_error cause;
        byte_vec bytes = {0};
        const int status =
            file_read_path(path.text, (size_t)WICK_PROFILE_MAX_BYTES, &bytes)
                ? times_read(bytes.items, bytes.count, kind, profile, times, &is_found, &cause)
                : wick_fail_errno(&cause, "cannot read it");
        vec_free(&bytes);
        if (status == WICK_ERR_MEMORY)
            return wick_fail_memory(err);
        if (status != WICK_OK && i == 0)
            input_warn(options, path.text, "left out, so its window has only sums: %s",
                       cause.message);
    }
    return WICK_OK;
}

void timed_profile_free(struct timed_profile *timed)
{
    wick_profile_free(timed->profile);
    vec_free(&timed->times.events);
    *timed = (struct timed_profile){0};
}

static void keep_wanted_events(struct times *times, const struct input_options *options)
{
    size_t kept = 0;
    vec_for_each (event, &times->events)
        if ((options->tid == 0 || event->tid == options->tid) &&
            time_event_share(event, input_period(options)) > 0)
            times->events.items[kept++] = *event;
    times->events.count = kept;
    times_sort(times);
}

/* Leaves `timed` empty if the source has nothing to give. */
static int read_timed(struct timed_reader *reader, const struct input *input,
                      const struct source *source, struct timed_profile *timed,
                      struct wick_error *err)
{
    const struct input_options *const options = reader->options;
    struct wick_error cause;
    int status = source_load(source->name, options, &timed->profile, NULL, &timed->times, &cause);
    if (status != WICK_OK && (!input->is_directory || status == WICK_ERR_MEMORY))
        return wick_fail(err, status, "%s: %s", source_title(source->name).text, cause.message);
    if (status != WICK_OK) {
        input_warn(options, source->name, "left out: %s", cause.message);
        return WICK_OK;
    }
    copy_kind(timed->times.is_known ? INPUT_DEFAULT_KIND : source->name, timed->kind);
    status = source_find_times(source->name, options, timed->profile, &timed->times, err);
    if (timed->times.is_known)
        keep_wanted_events(&timed->times, options);
    else if (timed->profile->samples.count > 0 &&
             window_overlaps(window_of_profile(timed->profile), input_period(options)))
        reader->n_sums++;
    if (!timed->times.is_known ||
        (timed->times.events.count == 0 &&
         period_length_ns(period_overlap(timed->times.window, input_period(options))) == 0))
        timed_profile_free(timed);
    return status;
}

int timed_reader_next(struct timed_reader *reader, struct timed_profile *timed,
                      struct wick_error *err)
{
    const struct input_options *const options = reader->options;
    *timed = (struct timed_profile){0};
    int status = WICK_OK;
    while (status == WICK_OK && !timed->profile && reader->input < reader->inputs->count) {
        const struct input *const input = &reader->inputs->items[reader->input];
        if (input->is_snapshot || reader->source == input->sources.count) {
            reader->input++;
            reader->source = 0;
            continue;
        }
        if (reader->source == 0)
            reader->starts = windows_reaching(input, options);
        const struct source *const source = &input->sources.items[reader->source++];
        if (source->has_time_in_name && !period_holds(reader->starts, source->time_ns))
            continue;
        if (options->is_cancelled && options->is_cancelled(options->context))
            return wick_fail(err, WICK_ERR_SYSTEM, "cancelled");
        if (options->progress)
            options->progress(options->context, reader->source - 1, input->sources.count);
        status = read_timed(reader, input, source, timed, err);
    }
    if (!timed->profile && options->finished)
        options->finished(options->context);
    return status;
}
