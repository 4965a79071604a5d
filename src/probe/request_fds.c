#include "probe/request_fds.h"

#include "probe/probe.h"

#include <pthread.h>
#include <signal.h>

enum { NAP_NS = 200 * 1000 };
enum slot_state { SLOT_FREE, SLOT_CLAIMED, SLOT_READY };

static struct request_fds slots[REQUEST_MAX_AT_ONCE];
static _Atomic uint8_t states[REQUEST_MAX_AT_ONCE];

/* The kernel copies descriptors and memory at different moments, so no change may overlap a fork:
 * the child could close a descriptor of the host's. Each side announces itself, then looks. */
static _Atomic unsigned n_changing, n_forking;

void request_nap(void)
{
    if (!probe.confined)
        raw_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

uint64_t request_fds_begin_change(void)
{
    uint64_t mask = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    for (n_changing++; n_forking > 0; n_changing++) {
        n_changing--;
        request_nap();
    }
    return mask;
}

void request_fds_end_change(uint64_t mask)
{
    n_changing--;
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void close_now(_Atomic int *fd)
{
    const int number = atomic_exchange(fd, -1);
    if (number >= 0 && !probe.confined)
        raw_syscall(SYS_close, number);
}

void request_fds_close(_Atomic int *fd)
{
    if (*fd < 0 || probe.confined)
        return;
    const uint64_t mask = request_fds_begin_change();
    close_now(fd);
    request_fds_end_change(mask);
}

struct request_fds *request_fds_claim(void)
{
    for (size_t i = 0; i < REQUEST_MAX_AT_ONCE; i++) {
        if (states[i] == SLOT_FREE &&
            atomic_compare_exchange_strong(&states[i], &(uint8_t){SLOT_FREE}, SLOT_CLAIMED)) {
            slots[i].socket = slots[i].parcel = slots[i].spare = -1;
            states[i] = SLOT_READY;
            return &slots[i];
        }
    }
    return NULL;
}

void request_fds_release(struct request_fds *fds)
{
    request_fds_close(&fds->socket);
    request_fds_close(&fds->parcel);
    request_fds_close(&fds->spare);
    states[fds - slots] = SLOT_FREE;
}

static void before_fork(void)
{
    n_forking++;
    while (n_changing > 0)
        request_nap();
}

static void in_parent(void)
{
    n_forking--;
}

static void in_child(void)
{
    n_forking = n_changing = 0;
    for (size_t i = 0; i < REQUEST_MAX_AT_ONCE; i++) {
        if (states[i] == SLOT_READY) {
            close_now(&slots[i].socket);
            close_now(&slots[i].parcel);
            close_now(&slots[i].spare);
        }
        if (states[i] != SLOT_FREE)
            states[i] = SLOT_FREE;
    }
}

/* Registered before the host's handlers, `before_fork` runs after them. So a thread that asks while
 * it holds one of the host's locks never waits for a fork that waits for that lock. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
