#include "launch/attach.h"

#include "agent/sandbox.h"
#include "launch/supervisor.h"
#include "proc/procfs.h"
#include "proc/thread.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int attach_check(pid_t pid, char name[static ARENA_NAME_BYTES], struct wick_error *err)
{
    struct remote_status status;
    if (!procfs_is_usable())
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "there is no /proc of this pid namespace; mount one");
    const int64_t leader = procfs_status_number(pid, "Tgid");
    if (leader < 0 || !remote_thread_status(pid, pid, &status))
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no process %d; `pgrep NAME` finds one",
                         pid);
    if (leader != pid)
        return wick_fail(err, WICK_ERR_ARGUMENT, "%d is a thread: name its process, %d", pid,
                         (pid_t)leader);
    if (procfs_status_number(pid, "VmSize") < 0 && procfs_status_number(pid, "Threads") <= 1)
        return wick_fail(err, WICK_ERR_ARGUMENT, "process %d %s", pid,
                         status.state == 'Z' ? "has ended"
                                             : "is a thread of the kernel; perf can profile those");
    /* Yama does not guard the map, and perf events need no more than it does. */
    const int maps = procfs_open(pid, "maps");
    if (maps < 0)
        return remote_explain_denial(pid, err);
    close(maps);
    snprintf(name, ARENA_NAME_BYTES, "%.*s", ARENA_NAME_BYTES - 1, status.name);
    return WICK_OK;
}

int attach_for_request(const struct live_request *request, struct control_name *name, int *link,
                       struct wick_error *err)
{
    char program[ARENA_NAME_BYTES] = "";
    struct plan plan = plan_default(program, request->pid);
    struct directory nowhere = {.fd = -1};
    struct supervisor supervisor;
    plan.is_private = plan.schedule.starts_disabled = true;
    const int status = attach_check(request->pid, program, err) ?: plan_choose_kinds(&plan, request->kind[0] ? request->kind : "threads", err) ?: sandbox_check(err) ?: plan_settle(&plan, err) ?: supervisor_attach(&supervisor, &plan, &nowhere, err);
    if (status != WICK_OK)
        return status;
    *name = supervisor.standby.state->control;
    *link = supervisor.agent;
    munmap(supervisor.standby.state, sizeof *supervisor.standby.state);
    return WICK_OK;
}
