/* api_loader.c: runs the `main` of the library in its first argument, so that libwick.so comes in
 * by dlopen. By then it has fork handlers of its own, which take `loader_lock`. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;
_Atomic int loader_forks;

static void lock(void)
{
    loader_forks++;
    pthread_mutex_lock(&loader_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&loader_lock);
}

int main(int argc, char **argv)
{
    pthread_atfork(lock, unlock, unlock);
    void *const library = dlopen(argv[1], RTLD_NOW);
    assert(library);
    int (*const run)(int, char **) = dlsym(library, "main");
    return run(argc - 1, argv + 1);
}
