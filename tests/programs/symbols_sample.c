/* Code with inlined calls, clones, aliases, PLT stubs and hand-written assembly, to be symbolized.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define TIMES_8(code) code code code code code code code code

static volatile long sink;

INLINE void innermost(long value)
{
    sink += value * value;
}

INLINE void middle(const char *text)
{
    for (size_t i = 0; i < strlen(text); i++)
        innermost(text[i]);
}

__attribute__((noinline)) static void cloned(const char *text, int rounds)
{
    for (int i = 0; i < rounds; i++)
        middle(text);
}

__attribute__((cold, noinline)) static void complain(const char *text)
{
    fprintf(stderr, "%s is too long\n", text);
}

__attribute__((noinline)) void __internal_work(const char *text)
{
    if (strlen(text) > 1000) {
        complain(text);
        abort();
    }
    cloned(text, 1000);
    middle(text);
}

extern void work(const char *text) __attribute__((weak, alias("__internal_work")));

/* Large enough that, once discarded and moved to address 0, it lies over the code that is kept. */
void discarded(long value)
{
    TIMES_8(TIMES_8(TIMES_8(innermost(value + sink); innermost(sink);)))
}

#if defined(__x86_64__) && defined(ASSEMBLY)
__asm__(".pushsection .text.assembly, \"ax\"\n"
        ".globl outer, unsized, bare\n"
        ".type outer, @function\n"
        ".type nested, @function\n"
        "outer: .fill 4, 1, 0x90\n"
        "nested: .fill 4, 1, 0x90\n"
        ".size nested, 4\n"
        ".fill 4, 1, 0x90\n"
        ".size outer, 12\n"
        ".fill 4, 1, 0xcc\n"
        "unsized: .cfi_startproc\n"
        ".fill 4, 1, 0x90\n"
        "unsized_loop: .fill 4, 1, 0x90\n"
        ".cfi_endproc\n"
        ".cfi_startproc\n" /* A function without a symbol. */
        ".fill 8, 1, 0x90\n"
        ".cfi_endproc\n"
        "bare: .fill 8, 1, 0x90\n"
        ".type last, @function\n"
        "last: ret\n"
        ".size last, 1\n"
        ".popsection");
#endif

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        work(argv[i]);
    puts(getenv("HOME") ?: "");
    return 0;
}
