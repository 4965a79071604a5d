/* A C program that runs a plugin's `main`: memory_host PLUGIN [ARGUMENT...]. */
#include "memory_truth.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    MUST(argc > 1);
    void *const plugin = dlopen(argv[1], RTLD_LAZY);
    MUST(plugin);
    int (*const run)(int, char **) = (int (*)(int, char **))dlsym(plugin, "main");
    MUST(run);
    return run(argc - 1, argv + 1);
}
