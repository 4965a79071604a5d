/* run_library.c: a library whose busy function is named by -DHIDDEN, and is not exported. */
#include "run_burn.h"

#ifndef HIDDEN
#define HIDDEN hidden
#endif

__attribute__((noinline)) static void HIDDEN(long ms)
{
    burn(ms);
}

/* Without a build id, libraries are told apart by their layout. */
#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)
const char library_name[] = NAME_OF(HIDDEN);

void library_work(long ms)
{
    HIDDEN(ms);
    __asm__ volatile(""); /* No tail call. */
}
