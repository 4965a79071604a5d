#include "store/log.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "wick.log"
#define FOLD_NS (600 * NS_PER_SECOND)

enum { MAX_FILE_BYTES = 1 << 20, MAX_LINE_BYTES = 1024, RECENT_LINES = 16 };

struct recent_line {
    char *text; /* Escaped. NULL if the slot is free. */
    int64_t written_ns;
    size_t n_left_out;
};

static struct {
    pthread_mutex_t lock;
    const struct directory *directory;
    void (*relay)(const char *line, void *context);
    void *context;
    struct recent_line recent[RECENT_LINES];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

void log_open(const struct directory *directory, void (*relay)(const char *line, void *context),
              void *context)
{
    pthread_mutex_lock(&state.lock);
    state.directory = directory;
    state.relay = relay;
    state.context = context;
    pthread_mutex_unlock(&state.lock);
}

/* Others may be able to write to the directory, so it follows no link of either sort. */
static int open_file(struct stat *status)
{
    const int fd =
        openat(state.directory->fd, FILE_NAME,
               O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
                   status->st_uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}

/* Opens the file each time, since another agent or logrotate may have moved it. */
static void append(const char *text, size_t n_left_out)
{
    char repeats[48] = "";
    if (n_left_out > 0)
        snprintf(repeats, sizeof repeats, " (repeats: %zu)", n_left_out);
    if (!state.directory) {
        fprintf(stderr, "wick: %s%s\n", text, repeats);
        return;
    }
    char *line;
    const int size =
        asprintf(&line, "%s %s%s\n", datetime_format(clock_ns(CLOCK_REALTIME)).text, text, repeats);
    if (size < 0)
        return;
    struct stat status;
    int fd = open_file(&status);
    if (fd >= 0 && status.st_size + size > MAX_FILE_BYTES) {
        close(fd);
        const int folder = state.directory->fd;
        fd = renameat(folder, FILE_NAME, folder, FILE_NAME ".1") == 0 ? open_file(&status) : -1;
    }
    if (fd >= 0) {
        file_write_all(fd, line, (size_t)size);
        close(fd);
    }
    free(line);
}

static void forget(struct recent_line *line)
{
    if (line->n_left_out > 0)
        append(line->text, line->n_left_out);
    free(line->text);
    *line = (struct recent_line){0};
}

/* Returns whether the line is news. */
static bool fold_or_append(const char *text)
{
    const int64_t now = clock_ns(CLOCK_BOOTTIME);
    struct recent_line *oldest = state.recent;
    for (struct recent_line *line = state.recent; line < state.recent + RECENT_LINES; line++) {
        if (line->text && strcmp(line->text, text) == 0) {
            line->n_left_out++;
            if (now - line->written_ns < FOLD_NS)
                return false;
            append(text, line->n_left_out > 1 ? line->n_left_out : 0);
            *line = (struct recent_line){line->text, now, 0};
            return true;
        }
        if (line->written_ns < oldest->written_ns)
            oldest = line;
    }
    forget(oldest);
    *oldest = (struct recent_line){strdup(text), now, 0};
    append(text, 0);
    return true;
}

void log_line(const char *format, ...)
{
    const int error = errno;
    char raw[MAX_LINE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof raw, format, args);
    va_end(args);

    char *const text = text_escape(raw);
    pthread_mutex_lock(&state.lock);
    if (text && fold_or_append(text) && state.relay)
        state.relay(text, state.context);
    pthread_mutex_unlock(&state.lock);
    free(text);
    errno = error;
}

void log_flush(void)
{
    pthread_mutex_lock(&state.lock);
    for (size_t i = 0; i < RECENT_LINES; i++)
        forget(&state.recent[i]);
    pthread_mutex_unlock(&state.lock);
}
