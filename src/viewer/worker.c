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

static int look_up(struct viewer_data *data, const struct view_question *question, byte_vec *answer,
                   struct wick_error *err)
{
    const struct viewer_range *const range = question->has_range ? &question->range : NULL;
    switch (question->subject) {
    case VIEW_TIMELINE:
        return viewer_data_timeline(data, question->kind, question->type, answer, err);
    case VIEW_PROFILE:
        return viewer_data_profile(data, question->kind, range, answer, err);
    case VIEW_BASE:
        return viewer_data_base(data, question->kind, answer, err);
    default:
        return viewer_data_catalog(data, answer, err);
    }
}

/* A kind that appeared after the server started is known only once the catalog is renewed. */
static int answer_question(struct viewer_data *data, const struct view_question *question,
                           byte_vec *answer, struct wick_error *err)
{
    const int status = look_up(data, question, answer, err);
    if (status != WICK_ERR_NOT_FOUND)
        return status;
    vec_free(answer);
    const int renewed = viewer_data_catalog(data, answer, NULL);
    vec_free(answer);
    return renewed == WICK_OK ? look_up(data, question, answer, err) : status;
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

static _Noreturn void work(int fd, struct viewer_data *data, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct view_question question;
    for (bool is_heard = getppid() == parent;
         is_heard && receive(fd, &question, sizeof question);) {
        struct answer_header header = {0};
        byte_vec answer = {0};
        header.err.code = answer_question(data, &question, &answer, &header.err);
        header.size = header.err.code == WICK_OK ? answer.count : 0;
        is_heard = file_write_all(fd, &header, sizeof header) &&
                   file_write_all(fd, answer.items, header.size);
        vec_free(&answer);
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct view_worker *worker, struct viewer_data *data, struct wick_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wick_fail_errno(err, "cannot start loading");
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        work(ends[1], data, parent);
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

int view_worker_ask(struct view_worker *worker, struct viewer_data *data,
                    const struct view_question *question, struct wick_error *err)
{
    if (worker->pid && file_write_all(worker->fd, question, sizeof *question))
        return WICK_OK;
    view_worker_stop(worker);
    const int status = start(worker, data, err);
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
