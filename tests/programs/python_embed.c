/* python_embed.c: a program with Python inside it: linked, or with -DLIBRARY=... opened later. */
#include <dlfcn.h>

int Py_BytesMain(int argc, char **argv);

__attribute__((noinline)) static int run_scripts(int argc, char **argv)
{
#ifdef LIBRARY
    int (*const start)(int, char **) =
        dlsym(dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL), "Py_BytesMain");
    return start(argc, argv) != 0;
#else
    return Py_BytesMain(argc, argv) != 0;
#endif
}

int main(int argc, char **argv)
{
    return run_scripts(argc, argv);
}
