#include "probe/client/request_fds.h"

#include "probe/probe.h"

#include <pthread.h>
#include <signal.h>

enum { NAPS_FOR_A_FORK = 4000 };
enum slot_state { SLOT_FREE, SLOT_CLAIMED, SLOT_READY };

static struct request_fds slots[REQUEST_MAX_AT_ONCE] PROBE_TABLE;
static _Atomic uint8_t states[REQUEST_MAX_AT_ONCE];

/* The kernel copies descriptors and memory at different moments, so no change may overlap a fork:
 * the child could close a descriptor of the host's. Each side announces itself, then looks. */
static _Atomic unsigned n_changing, n_forking;
static PROBE_LOCAL unsigned n_own_forks, n_own_changes;

/* But a fork may itself be waiting for the changing thread: for its lock, in a handler of the
 * host's that is older than ours. So when no fork has ended for about a second, changes go ahead,
 * and the children of the forks then under way close nothing. Each fork that ends starts an era. */
static _Atomic uint64_t era = 1, stuck_era;
static PROBE_LOCAL uint64_t era_of_own_fork;

uint64_t request_fds_begin_change(void)
{
    uint64_t mask = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    if (n_own_changes++ > 0)
        return mask;
    uint64_t watched = era;
    unsigned naps = 0;
    for (n_changing++; n_forking > n_own_forks && stuck_era != era; n_changing++) {
        n_changing--;
        probe_nap();
        if (watched != era) {
            watched = era;
            naps = 0;
        } else if (++naps >= NAPS_FOR_A_FORK) {
            uint64_t before = stuck_era;
            if (before < watched)
                atomic_compare_exchange_strong(&stuck_era, &before, watched);
        }
    }
    return mask;
}

void request_fds_end_change(uint64_t mask)
{
    if (--n_own_changes == 0)
        n_changing--;
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void close_now(_Atomic int *fd)
{
    const int number = atomic_exchange(fd, -1);
    if (number >= 0 && !probe_is_confined())
        raw_syscall(SYS_close, number);
}

void request_fds_close(_Atomic int *fd)
{
    if (*fd < 0 || probe_is_confined())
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
            slots[i].socket = slots[i].attachment = slots[i].spare = -1;
            states[i] = SLOT_READY;
            return &slots[i];
        }
    }
    return NULL;
}

void request_fds_release(struct request_fds *fds)
{
    request_fds_close(&fds->socket);
    request_fds_close(&fds->attachment);
    request_fds_close(&fds->spare);
    states[fds - slots] = SLOT_FREE;
}

void request_fds_before_fork(void)
{
    era_of_own_fork = era;
    n_forking++;
    n_own_forks++;
    while (n_changing > 0)
        probe_nap();
}

void request_fds_in_parent(void)
{
    era++;
    n_own_forks--;
    n_forking--;
}

void request_fds_in_child(void)
{
    const bool knows_descriptors = stuck_era < era_of_own_fork;
    era++;
    n_forking = --n_own_forks;
    n_changing = 0;
    for (size_t i = 0; i < REQUEST_MAX_AT_ONCE; i++) {
        if (states[i] == SLOT_READY && knows_descriptors) {
            close_now(&slots[i].socket);
            close_now(&slots[i].attachment);
            close_now(&slots[i].spare);
        } else if (states[i] == SLOT_READY) {
            slots[i].socket = slots[i].attachment = slots[i].spare = -1;
        }
        if (states[i] != SLOT_FREE)
            states[i] = SLOT_FREE;
    }
}

/* Unless the library is opened late, this prepares after the host's handlers have their locks.
 * It is registered first, so that the probe's other handlers may make changes in the child. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(request_fds_before_fork, request_fds_in_parent, request_fds_in_child);
}
