/* error.h: fills in a `struct wick_error`. Only the command line prints one. */
#ifndef WICK_BASE_ERROR_H
#define WICK_BASE_ERROR_H

#include <wick/error.h>

void error_set(struct wick_error *err, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same with WICK_ERR_SYSTEM, and ": " and the text of errno appended. */
void error_set_errno(struct wick_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "PREFIX: " before the message, as a caller that knows the file's name does. */
void error_prefix(struct wick_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Each fills `err`, which may be NULL, and gives the code: `return wick_fail(err, ...)`.
 * They are macros so that static analysis sees that the result is not WICK_OK. */
#define wick_fail(err, code, ...) (error_set(err, code, __VA_ARGS__), (code))
#define wick_fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), WICK_ERR_SYSTEM)
#define wick_fail_memory(err) wick_fail(err, WICK_ERR_MEMORY, "out of memory")

#endif
