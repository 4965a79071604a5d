/* Profiles itself into the folder that it is given, while it holds 64 MiB. */
#include <stdio.h>
#include <stdlib.h>
#include <wick/wick.h>

static void *volatile held;

__attribute__((noinline)) static void hold_memory(void)
{
    held = malloc(64 << 20);
}

int main(int argc, char **argv)
{
    struct wick_options options = {.size = sizeof options, .output = argv[argc - 1]};
    struct wick_error err;
    if (wick_start(&options, &err) != WICK_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    hold_memory();
    return 0;
}
