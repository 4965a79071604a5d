#include "profile/options.h"

#include "base/error.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_OPTIONS_BYTES = 4096 };

int options_read(void *own, size_t own_size, const void *given, struct wick_error *err)
{
    memset(own, 0, own_size);
    if (!given)
        return WICK_OK;
    const size_t size = *(const size_t *)given;
    if (size < sizeof size || size > MAX_OPTIONS_BYTES || size % sizeof size != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "the options have a size of %zu: set it to the size of their struct",
                         size);
    for (size_t i = own_size; i < size; i++)
        if (((const char *)given)[i] != 0)
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "the option at byte %zu needs a newer libwick-profile", i);
    memcpy(own, given, MIN(size, own_size));
    return WICK_OK;
}
