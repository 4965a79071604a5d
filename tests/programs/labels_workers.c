/* labels_workers PASSWORD PADDING: forks two workers that take titles, and runs two threads of one
 * name. Each thread prints its id. */
#include "run_burn.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused)
{
    printf("%d\n", gettid());
    burn(100);
    return unused;
}

int main(int argc, char **argv)
{
    static const char *const roles[] = {"reader", "writer"};
    const size_t room = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
    for (size_t i = 0; i < 2; i++) {
        char title[64];
        if (fork() != 0)
            continue;
        snprintf(title, sizeof title, "shop: %s %s --token=%s", roles[i], argv[1], argv[1]);
        strncpy(argv[0], title, room);
        burn(300);
        return 0;
    }
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (size_t i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        wait(NULL);
    }
    return 0;
}
