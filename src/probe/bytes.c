/* bytes.c: the probe's own copies of the string functions that its handlers and hooks use. libc's
 * may be intercepted by a sanitizer, which cannot run before its constructor, on our stack or in a
 * thread that is ending.
 */
#include "probe/arch.h"

#pragma GCC visibility push(hidden)
void *memcpy(void *to, const void *from, size_t size);
void *mempcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strnlen(const char *text, size_t limit);
size_t strlen(const char *text);
char *strchr(const char *text, int wanted);
int strncmp(const char *left, const char *right, size_t limit);
#pragma GCC visibility pop

void *mempcpy(void *to, const void *from, size_t size)
{
    return arch_copy(to, from, size);
}

void *memcpy(void *to, const void *from, size_t size)
{
    mempcpy(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    typedef unsigned long __attribute__((may_alias, aligned(1))) word;
    if ((size_t)((char *)to - (const char *)from) >= size)
        return memcpy(to, from, size);
    for (; size >= sizeof(word); size -= sizeof(word))
        *(word *)((char *)to + size - sizeof(word)) =
            *(const word *)((const char *)from + size - sizeof(word));
    while (size-- > 0)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    arch_fill(to, byte, size);
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left;
    const unsigned char *b = right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

size_t strnlen(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, PTRDIFF_MAX);
}

char *strchr(const char *text, int wanted)
{
    for (; *text != (char)wanted; text++)
        if (*text == '\0')
            return NULL;
    return (char *)text;
}

int strncmp(const char *left, const char *right, size_t limit)
{
    const size_t length = strnlen(left, limit);
    return memcmp(left, right, length < limit ? length + 1 : limit);
}
