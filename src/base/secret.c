#include "base/secret.h"

#include "base/error.h"
#include "base/file.h"
#include "base/utf8.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/stat.h>

static int copy_trimmed(const char *source, const char *text, size_t size, char **secret,
                        struct wick_error *err)
{
    const size_t mark_size = strlen(UTF8_BOM);
    if (size >= mark_size && memcmp(text, UTF8_BOM, mark_size) == 0)
        text += mark_size, size -= mark_size;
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

static int copy_text(const char *source, const char *text, size_t size, struct secret *secret,
                     struct wick_error *err)
{
    if (secret->form == SECRET_ONE_LINE)
        return copy_trimmed(source, text, size, &secret->text, err);
    if (memchr(text, '\0', size))
        return wick_fail(err, WICK_ERR_ARGUMENT, "%s is not text", source);
    secret->text = strndup(text, size);
    return secret->text ? WICK_OK : wick_fail_memory(err);
}

int secret_read(const char *path, const char *variable, enum secret_form form,
                struct secret *secret, struct wick_error *err)
{
    *secret = (struct secret){NULL, path, form};
    if (!path) {
        const char *const text = variable ? getenv(variable) : NULL;
        return text ? copy_text(variable, text, strlen(text), secret, err) : WICK_OK;
    }
    byte_vec bytes = {0};
    const int code = file_read_path(path, SECRET_MAX_LINES_BYTES, &bytes)
                         ? copy_text(path, (const char *)bytes.items, bytes.count, secret, err)
                         : wick_fail_errno(err, "cannot read a secret from %s", path);
    if (bytes.items)
        explicit_bzero(bytes.items, bytes.count);
    vec_free(&bytes);
    return code;
}

bool secret_can_be_reread(const char *path)
{
    struct stat status;
    return fnmatch("/@(dev/fd/|dev/std|proc/self/)*", path, FNM_EXTMATCH) != 0 &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

int secret_refresh(struct secret *secret, struct wick_error *err)
{
    if (!secret->file || !secret_can_be_reread(secret->file))
        return WICK_OK;
    struct secret fresh;
    const int code = secret_read(secret->file, NULL, secret->form, &fresh, err);
    const bool is_usable = code == WICK_OK && *fresh.text;
    secret_free(is_usable ? secret->text : fresh.text);
    if (is_usable)
        *secret = fresh;
    return code;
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
