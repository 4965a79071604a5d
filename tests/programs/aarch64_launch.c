/* Runs a command without LD_PRELOAD. Linked statically, so that no probe puts it back. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    unsetenv("LD_PRELOAD");
    if (argc > 1)
        execvp(argv[1], argv + 1);
    return EXIT_FAILURE;
}
