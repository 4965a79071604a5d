#include "report/function/source_file.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool split_lines(struct source_file *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (memchr(file->text.items, '\0', file->text.count) || !vec_push(&file->text, '\0'))
        return false;
    char *line = (char *)file->text.items;
    if (strncmp(line, byte_order_mark, sizeof byte_order_mark - 1) == 0)
        line += sizeof byte_order_mark - 1;

    while (*line) {
        if (!vec_push(&file->lines, line))
            return false;
        char *const end = strchrnul(line, '\n');
        if (end > line && end[-1] == '\r')
            end[-1] = '\0';
        line = *end ? end + 1 : end;
        *end = '\0';
    }
    return true;
}

static bool try_path(struct source_file *file, const char *folder, const char *name)
{
    struct stat status;
    snprintf(file->path, sizeof file->path, "%s%s%s", folder, *folder ? "/" : "", name);
    /* Files under /proc are regular, but claim to be empty. */
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    const int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool whole = file_read_all(fd, SOURCE_MAX_BYTES, &file->text) && file->text.count > 0 &&
                       split_lines(file);
    close(fd);
    file->modified_ns = timespec_ns(status.st_mtim);
    if (!whole)
        source_file_free(file);
    return whole;
}

bool source_file_read(struct source_file *file, const char *name, const char *const *folders,
                      size_t n_folders)
{
    for (const char *tail = name; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        for (size_t i = 0; i < n_folders; i++)
            if (try_path(file, folders[i], tail))
                return true;
    }
    return try_path(file, "", name);
}

const char *source_file_line(const struct source_file *file, int64_t number)
{
    return number >= 1 && (uint64_t)number <= file->lines.count ? file->lines.items[number - 1]
                                                                : NULL;
}

void source_file_free(struct source_file *file)
{
    vec_free(&file->text);
    vec_free(&file->lines);
}
