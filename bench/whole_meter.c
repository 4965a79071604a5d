/* Runs a command, and writes to a file the CPU seconds of it and its descendants, and then those of
 * its orphans, such as wick's agent, which are adopted and waited for.
 *
 *   whole_meter FILE COMMAND [ARGUMENT...]
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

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
    double seconds[2] = {0};
    struct rusage usage;
    for (pid_t ended; (ended = wait4(-1, &status, __WALL, &usage)) > 0;) {
        seconds[ended != command] += in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime);
        if (ended == command)
            command_status = status;
    }
    FILE *const file = fopen(argv[1], "w");
    if (!file || fprintf(file, "%f %f\n", seconds[0], seconds[1]) < 0 || fclose(file) != 0) {
        perror(argv[1]);
        return 1;
    }
    return command_status != 0;
}
