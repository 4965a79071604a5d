#include "probe/thread/name.h"

#include "probe/probe.h"
#include "probe/real.h"

#include <linux/prctl.h>

/* A name written through /proc is noticed within this many samples. */
enum { USES_PER_READING = 32 };

static _Atomic uint32_t renames;

const char *thread_name_get(struct thread_name *name)
{
    const uint32_t now = atomic_load_explicit(&renames, memory_order_relaxed);
    if (name->uses_left == 0 || name->renames_seen != now) {
        raw_syscall(SYS_prctl, PR_GET_NAME, name->text);
        name->uses_left = USES_PER_READING;
        name->renames_seen = now;
    }
    name->uses_left--;
    return name->text;
}

void thread_name_changed(void)
{
    renames++;
}

HOOK int pthread_setname_np(pthread_t thread, const char *name)
{
    const int error = REAL(pthread_setname_np)(thread, name);
    thread_name_changed();
    return error;
}
