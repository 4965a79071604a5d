/* An allocator library whose entry points call one another. With -DHOST, a program that uses it. */
#include "memory_truth.h"

#include <stdint.h>
#include <string.h>

void *_Znwm(size_t size); /* operator new, and new[] */
void *_Znam(size_t size);

#ifdef HOST
WAY(calloc, 3000, calloc(1, size), free(block))
WAY(aligned, 3072, aligned_alloc(256, size), free(block))
WAY(array, 3000, _Znam(size), free(block))

int main(int argc, char **argv)
{
    const size_t count = number_or(argc > 1 ? argv[1] : NULL, 100);
    setvbuf(stdout, NULL, _IONBF, 0);
    by_calloc(count);
    by_aligned(count);
    by_array(count);
    return 0;
}
#else
void *__libc_malloc(size_t size);
void __libc_free(void *block);

/* Each block has the address of its true start before it. */
void *malloc(size_t size)
{
    void **const start = __libc_malloc(size + 2 * sizeof(void *));
    start[1] = start;
    return start + 2;
}

void free(void *block)
{
    if (block)
        __libc_free(((void **)block)[-1]);
}

void *calloc(size_t count, size_t size)
{
    return memset(keep(malloc(count * size)), 0, count * size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    void **const whole = keep(malloc(size + alignment));
    void **const block = (void **)(((uintptr_t)whole + alignment) & -alignment);
    block[-1] = whole[-1];
    return block;
}

void *_Znwm(size_t size)
{
    return malloc(size);
}
void *_Znam(size_t size)
{
    return _Znwm(size);
}
#endif
