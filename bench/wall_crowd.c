/* wall_crowd THREADS idle|busy: starts sleeping threads, and perhaps a busy one. Then prints
 * WICK_AGENT, and ends when its input does. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *sleeper(void *unused)
{
    pause();
    return unused;
}

static _Noreturn void *spinner(void *unused)
{
    (void)unused;
    for (;;)
        continue;
}

int main(int argc, char **argv)
{
    const char *agent = getenv("WICK_AGENT");
    pthread_t thread;
    if (argc != 3 || !agent)
        return 2;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        if (pthread_create(&thread, NULL, sleeper, NULL) != 0)
            return 1;
    if (strcmp(argv[2], "busy") == 0 && pthread_create(&thread, NULL, spinner, NULL) != 0)
        return 1;
    puts(agent);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
