/* Calls nothing of wick, as a program whose libraries do. Prints the file that gives it malloc. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    Dl_info place;
    return !dladdr(dlsym(RTLD_DEFAULT, "malloc"), &place) || puts(place.dli_fname) < 0;
}
