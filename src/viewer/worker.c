#include "viewer/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct answer_header {
    struct wick_error err;
    size_t size;
};

static int answer_question(struct viewer *viewer, const struct view_question *question,
                           byte_vec *answer, struct wick_error *err)
{
    if (question->subject == VIEW_CATALOG)
        return viewer_find_kinds(viewer, err)
                   ?: viewer_write_json(viewer_catalog(viewer, true), answer, err);
    /* The kind may have appeared since the server started. */
    if (viewer_choose_kind(viewer, question->kind, NULL) != WICK_OK)
        viewer_find_kinds(viewer, NULL);
    const int status = viewer_choose_kind(viewer, question->kind, err);
    if (status != WICK_OK)
        return status;
    if (question->subject == VIEW_TIMELINE)
        return viewer_timeline(viewer, question->type, answer, err);
    if (question->subject == VIEW_HISTORY)
        return viewer_history(viewer, question->has_range ? question->range : PERIOD_ALWAYS, answer,
                              err);
    if (question->subject == VIEW_BASE)
        return viewer_base(viewer, answer, err);
    /* The process answers only this question. */
    viewer->selection.options.tid = question->tid ?: viewer->selection.options.tid;
    return viewer_profile(viewer, question->has_range ? &question->range : NULL, false, answer,
                          err);
}

static bool receive(int fd, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = read(fd, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static _Noreturn void work(int fd, struct viewer *viewer, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct view_question question;
    for (bool is_heard = getppid() == parent;
         is_heard && receive(fd, &question, sizeof question);) {
        struct answer_header header = {0};
        byte_vec answer = {0};
        header.err.code = answer_question(viewer, &question, &answer, &header.err);
        header.size = header.err.code == WICK_OK ? answer.count : 0;
        is_heard = file_write_all(fd, &header, sizeof header) &&
                   file_write_all(fd, answer.items, header.size);
        vec_free(&answer);
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct view_worker *worker, struct viewer *viewer, struct wick_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wick_fail_errno(err, "cannot start loading");
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        work(ends[1], viewer, parent);
    }
    const int status = pid > 0 ? WICK_OK : wick_fail_errno(err, "cannot start loading");
    close(ends[1]);
    if (status == WICK_OK)
        *worker = (struct view_worker){pid, ends[0]};
    else
        close(ends[0]);
    return status;
}

void view_worker_stop(struct view_worker *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    waitpid(worker->pid, NULL, 0);
    close(worker->fd);
    worker->pid = 0;
}

int view_worker_ask(struct view_worker *worker, struct viewer *viewer,
                    const struct view_question *question, struct wick_error *err)
{
    if (worker->pid && file_write_all(worker->fd, question, sizeof *question))
        return WICK_OK;
    view_worker_stop(worker);
    const int status = start(worker, viewer, err);
    if (status != WICK_OK || file_write_all(worker->fd, question, sizeof *question))
        return status;
    return wick_fail_errno(err, "cannot start loading");
}

int view_worker_collect(struct view_worker *worker, byte_vec *answer, struct wick_error *err)
{
    struct answer_header header;
    const bool has_header = receive(worker->fd, &header, sizeof header);
    const bool has_room = !has_header || vec_reserve(answer, header.size);
    if (has_header && has_room && receive(worker->fd, answer->items, header.size)) {
        answer->count = header.size;
        *err = header.err;
        return header.err.code;
    }
    view_worker_stop(worker);
    if (!has_room)
        return wick_fail_memory(err);
    return wick_fail(err, WICK_ERR_SYSTEM,
                     "the process that was loading this ended, perhaps for lack of memory");
}
