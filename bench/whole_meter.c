/* Runs a command, and writes to a file the CPU seconds of all that it started. Orphans, such as
 * wick's agent, are adopted and waited for.
 *
 *   whole_meter FILE COMMAND [ARGUMENT...]
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: whole_meter FILE COMMAND [ARGUMENT...]\n");
        return 2;
    }
    const pid_t command = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? fork() : -1;
    if (command == 0)
        execvp(argv[2], &argv[2]);
    if (command <= 0) {
        perror(argv[2]);
        return 1;
    }
    int status = 0, command_status = 0;
    for (pid_t ended; (ended = waitpid(-1, &status, __WALL)) > 0;)
        if (ended == command)
            command_status = status;

    struct rusage usage;
    struct timeval sum;
    getrusage(RUSAGE_CHILDREN, &usage);
    timeradd(&usage.ru_utime, &usage.ru_stime, &sum);
    FILE *const file = fopen(argv[1], "w");
    if (!file || fprintf(file, "%ld.%06ld\n", sum.tv_sec, sum.tv_usec) < 0 || fclose(file) != 0) {
        perror(argv[1]);
        return 1;
    }
    return command_status != 0;
}
