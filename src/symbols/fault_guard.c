#include "symbols/fault_guard.h"

#include "symbols/borrowed_signal.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct borrowed_signal saved;
static size_t page_bytes;
static __thread volatile sig_atomic_t guarded;
static volatile sig_atomic_t faulted;

/* A signal handler. Returning runs the faulting instruction again. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    const uintptr_t page = (uintptr_t)info->si_addr & ~(page_bytes - 1);

    (void)context;
    if (guarded && info->si_code == BUS_ADRERR &&
        mmap((void *)page, page_bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
        faulted = true;
    } else {
        sigaction(number, &saved.action, NULL);
        if (info->si_code <= SI_USER)
            raise(number);
    }
    errno = saved_errno;
}

void fault_guard_begin(void)
{
    page_bytes = (size_t)getpagesize();
    faulted = false;
    guarded = true;
    signal_borrow(&saved, SIGBUS, on_fault);
}

bool fault_guard_end(void)
{
    signal_give_back(&saved);
    guarded = false;
    return !faulted;
}
