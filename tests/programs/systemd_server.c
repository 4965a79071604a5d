/* A service that works, says that it is ready, and then reports each SIGHUP and feeds the watchdog
 * until SIGTERM. With the argument "leak", SIGHUP makes it use up its memory. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static void notify(const char *text)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("NOTIFY_SOCKET"));
    const int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    sendto(fd, text, strlen(text), 0, (struct sockaddr *)&address, sizeof address);
    close(fd);
}

static int is_addressed(const char *variable)
{
    const char *pid = getenv(variable);
    return pid && strtol(pid, NULL, 10) == getpid();
}

__attribute__((noinline)) static void work(void)
{
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

__attribute__((noinline)) static void leak(void)
{
    static void *volatile block;
    while ((block = malloc(1 << 20)))
        memset(block, 1, 1 << 20);
}

int main(int argc, char **argv)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if ((getenv("LISTEN_FDS") && !is_addressed("LISTEN_PID")) ||
        (getenv("WATCHDOG_USEC") && !is_addressed("WATCHDOG_PID")))
        return 1;

    work();
    notify("READY=1");
    for (int number;
         (number = sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 1})) != SIGTERM;) {
        notify(number == SIGHUP ? "STATUS=reloaded" : "WATCHDOG=1");
        if (number == SIGHUP && argc > 1 && strcmp(argv[1], "leak") == 0)
            leak();
    }
    return 0;
}
