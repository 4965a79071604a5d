#include "protocol/peer.h"

#include "sys/raw_syscall.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* How the kernel shows a user for whom our namespace has no number. */
enum { UNMAPPED_USER = 65534 };

#define FIRST_USER_NAMESPACE_INODE 0xeffffffd

static bool knows_every_user(void)
{
    struct stat status = {0};
    raw_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/user", &status, 0);
    return status.st_ino == FIRST_USER_NAMESPACE_INODE;
}

/* A user namespace may give the agent's user another number, which is then one that we have had. */
static bool may_own_agent(uid_t user, const struct settings *settings)
{
    return user == 0 || user == settings->agent_user || user == getauxval(AT_EUID) ||
           user == raw_syscall(SYS_getuid) || user == raw_syscall(SYS_geteuid) ||
           (user == UNMAPPED_USER && !knows_every_user());
}

/* An agent outside our pid namespace shows as 0. */
static bool may_be_agent(pid_t pid, const struct settings *settings)
{
    return pid == 0 || settings->agent_pid == 0 || (uint64_t)pid == settings->agent_pid;
}

bool message_leads_to_agent(int connection, const struct settings *settings)
{
    struct ucred peer = {.pid = -1};
    socklen_t length = sizeof peer;
    return raw_syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           may_be_agent(peer.pid, settings) && may_own_agent(peer.uid, settings);
}
