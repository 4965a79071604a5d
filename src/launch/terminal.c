#include "launch/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK);
}

bool terminal_job_is_ours(void)
{
    if (getpgrp() != getpid() || is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO))
        return false;
    const int terminal = open_terminal();
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

bool terminal_command_took_lead(pid_t command)
{
    return getpgid(command) == command && getpgrp() == getpid() && getsid(command) == getsid(0);
}

static bool move_foreground(pid_t from, pid_t to)
{
    const int terminal = open_terminal();
    if (terminal < 0)
        return false;
    const bool moved = tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
    close(terminal);
    return moved;
}

bool terminal_hand_over(pid_t command)
{
    return terminal_command_took_lead(command) && move_foreground(getpid(), command) &&
           kill(-command, SIGCONT) == 0;
}

void terminal_take_back(pid_t command)
{
    move_foreground(command, getpgrp());
}
