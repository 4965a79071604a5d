/* base64.h: RFC 4648's base64, with padding. */
#ifndef WICK_BASE_BASE64_H
#define WICK_BASE_BASE64_H

#include "base/file.h"

/* Appends no NUL. Returns false if memory ran out. */
bool base64_append(byte_vec *text, const void *bytes, size_t size);

/* A string to free. NULL if memory ran out. */
char *base64_encode(const void *bytes, size_t size);

#endif
