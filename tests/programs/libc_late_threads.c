/* libc_late_threads PLUGIN: has no threads until its plugin, built from this file with -DPLUGIN,
 * starts one. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef PLUGIN
void *work_in_plugin(void *unused)
{
    (void)unused;
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return malloc(32 << 20);
}

int run_plugin(void)
{
    pthread_t thread;
    void *block = NULL;
    return pthread_create(&thread, NULL, work_in_plugin, NULL) || pthread_join(thread, &block) ||
           !block;
}
#else
int main(int argc, char **argv)
{
    int (*const run)(void) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "run_plugin");
    const int has_newer = dlsym(RTLD_DEFAULT, "_Fork") || dlsym(RTLD_DEFAULT, "pidfd_spawnp") ||
                          dlsym(RTLD_DEFAULT, "pthread_cond_clockwait");
    printf("%s, with %s newer function\n", gnu_get_libc_version(), has_newer ? "a" : "no");
    return run();
}
#endif
