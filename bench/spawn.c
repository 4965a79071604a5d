/* The time to fork, exec and wait for a program that does nothing. Prints the fastest batch's mean,
 * in the manner of cost.c. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCHES = 8, BATCH = 20 };

static void run_true(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/true", "true", NULL);
        _exit(127);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        abort();
}

int main(void)
{
    double best_us = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < BATCH; i++)
            run_true();
        clock_gettime(CLOCK_MONOTONIC, &end);
        double us =
            (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
        best_us = us < best_us ? us : best_us;
    }
    printf("spawn %.1f us-per-process\n", best_us / BATCH);
    return 0;
}
