#include "probe/thread/name.h"

#include "probe/real.h"

#include <string.h>
#include <sys/prctl.h>

PROBE_LOCAL struct thread_name own_name;

void thread_name_reread(void)
{
    uint32_t version = own_name.version;
    do /* Again, if another thread has renamed this one meanwhile. */
        if (probe_is_confined() || raw_syscall(SYS_prctl, PR_GET_NAME, own_name.text) != 0)
            own_name.text[0] = '\0';
    while (!atomic_compare_exchange_strong(&own_name.version, &version, version + 1));
}

const char *thread_name_get(void)
{
    const uint32_t n_renames = probe.arena ? probe.arena->advice.n_renames : 0;
    if (own_name.version == 0 || own_name.n_renames != n_renames)
        thread_name_reread();
    own_name.n_renames = n_renames;
    return own_name.text;
}

/* Every thread has its copy of `own_name` at the same distance from its handle. */
HOOK int pthread_setname_np(pthread_t thread, const char *name)
{
    const int error = REAL(pthread_setname_np)(thread, name);
    if (error != 0)
        return error;
    char text[ARENA_NAME_BYTES] = "";
    struct thread_name *const its = (void *)((uintptr_t)&own_name - pthread_self() + thread);
    memcpy(text, name, strnlen(name, sizeof text - 1));
    memcpy(its->text, text, sizeof text);
    its->version++;
    return 0;
}
