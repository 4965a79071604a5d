#include "base/secret.h"

#include "base/error.h"
#include "base/file.h"

#include <ctype.h>

static int copy_trimmed(const char *source, const char *text, size_t size, char **secret,
                        struct wick_error *err)
{
    static const char byte_order_mark[3] = "\xef\xbb\xbf";
    if (size >= sizeof byte_order_mark &&
        memcmp(text, byte_order_mark, sizeof byte_order_mark) == 0)
        text += sizeof byte_order_mark, size -= sizeof byte_order_mark;
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    while (size > 0 && isspace((unsigned char)*text))
        text++, size--;
    if (size == 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "%s is empty; it should hold a secret", source);
    if (size > SECRET_MAX_BYTES)
        return wick_fail(err, WICK_ERR_ARGUMENT, "%s is too long for a secret: over %d bytes",
                         source, SECRET_MAX_BYTES);
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '\x7f')
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "%s has a line break or control character inside; a secret is one "
                             "line of text",
                             source);
    *secret = strndup(text, size);
    return *secret ? WICK_OK : wick_fail_memory(err);
}

static int read_file(const char *path, char **secret, struct wick_error *err)
{
    byte_vec bytes = {0};
    int code;
    if (file_read_path(path, (size_t)2 * SECRET_MAX_BYTES, &bytes))
        code = copy_trimmed(path, (const char *)bytes.items, bytes.count, secret, err);
    else
        code = wick_fail_errno(err, "cannot read a secret from %s", path);
    if (bytes.items)
        explicit_bzero(bytes.items, bytes.count);
    vec_free(&bytes);
    return code;
}

int secret_read(const char *path, const char *variable, char **secret, struct wick_error *err)
{
    *secret = NULL;
    if (path)
        return read_file(path, secret, err);
    const char *const text = variable ? getenv(variable) : NULL;
    return text ? copy_trimmed(variable, text, strlen(text), secret, err) : WICK_OK;
}

bool secret_matches(const char *secret, const char *offered)
{
    /* Both terminators are compared too, so a prefix of either differs. */
    volatile unsigned char difference = 0;
    size_t at = 0;
    do {
        difference |= (unsigned char)(secret[at] ^ *offered);
        at += secret[at] != '\0';
    } while (*offered++);
    return difference == 0;
}

void secret_free(char *secret)
{
    if (secret)
        explicit_bzero(secret, strlen(secret));
    free(secret);
}
