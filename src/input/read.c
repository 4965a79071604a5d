/* read.c: one source to one profile. */
#include "base/error.h"
#include "base/units.h"
#include "formats/formats.h"
#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_standard_input(const char *name)
{
    return strcmp(name, "-") == 0;
}

const char *source_title(const char *name)
{
    return is_standard_input(name) ? "standard input" : name;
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

static int read_bytes(const char *name, byte_vec *bytes, struct wick_error *err)
{
    if (is_standard_input(name))
        return read_descriptor(STDIN_FILENO, bytes, err);
    const int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return wick_fail_errno(err, "cannot open it");
    const int status = read_descriptor(fd, bytes, err);
    close(fd);
    return status;
}

int source_read(const char *name, struct wick_profile **profile, struct wick_error *err)
{
    *profile = NULL;
    byte_vec bytes = {0};
    int status = read_bytes(name, &bytes, err);
    if (status == WICK_OK)
        status = formats_parse(bytes.items, bytes.count, profile, err);
    vec_free(&bytes);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(name));
    return status;
}
