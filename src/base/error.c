#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats the message, and ends it with ": " and `cause` if there is one. */
static void compose(struct wick_error *err, const char *cause, const char *format, va_list args)
{
    vsnprintf(err->message, sizeof err->message, format, args);
    const size_t used = strlen(err->message);
    if (cause)
        snprintf(err->message + used, sizeof err->message - used, ": %.*s",
                 (int)(sizeof err->message - used), cause);
}

void error_set(struct wick_error *err, int code, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    err->code = code;
    compose(err, NULL, format, args);
    va_end(args);
}

void error_set_errno(struct wick_error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    err->code = WICK_ERR_SYSTEM;
    compose(err, strerror(errno), format, args);
    va_end(args);
}

void error_prefix(struct wick_error *err, const char *format, ...)
{
    if (!err)
        return;
    const struct wick_error cause = *err;
    va_list args;
    va_start(args, format);
    compose(err, cause.message, format, args);
    va_end(args);
}
