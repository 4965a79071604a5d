/* Frames of every shape, in a call graph that test_aarch64.py knows. */
#include <alloca.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline))
#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

void (*volatile at_the_bottom)(void);
static volatile unsigned sink;

FRAME void leaf(void)
{
    sink++;
}

FRAME void leaf_with_frame(void)
{
    char bytes[200];
    KEEP(bytes);
}

FRAME void shrink_wrapped(unsigned turn)
{
    if (turn % 2)
        return;
    leaf();
    sink += (unsigned)rand(); /* NOLINT(cert-*): any call through the PLT will do. */
    if (at_the_bottom)
        at_the_bottom();
    sink++;
}

FRAME void tail_calling(void)
{
    leaf();
    leaf_with_frame();
}

FRAME void variable(unsigned turn)
{
    KEEP(alloca(turn % 64 + 1));
    shrink_wrapped(turn);
    tail_calling();
    sink++;
}

FRAME void large(unsigned turn)
{
    char bytes[5000];
    KEEP(bytes);
    variable(turn);
    KEEP(bytes);
}

FRAME void huge(unsigned turn)
{
    char bytes[70000];
    KEEP(bytes);
    large(turn);
    KEEP(bytes);
}

FRAME void work(unsigned turn)
{
    if (turn % 4 < 2)
        huge(turn);
    else
        large(turn);
    sink++;
}
