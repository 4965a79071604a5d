#include "probe/process/sanitizer.h"

#include "probe/lookup.h"
#include "probe/probe.h"
#include "probe/rebind.h"

#include <string.h>

#define ANY_LINK_ORDER "verify_asan_link_order=0"

enum { MAX_OPTIONS_BYTES = 4096 };

HOOK const char *__asan_default_options(void);
HOOK const char *__asan_default_options(void)
{
    return ANY_LINK_ORDER;
}

static const char *(*hosts_options)(void);

static const char *both_options(void)
{
    static char both[MAX_OPTIONS_BYTES + sizeof ":" ANY_LINK_ORDER] PROBE_TABLE;
    const char *own = hosts_options() ?: "";
    const size_t length = strlen(own);
    if (length > MAX_OPTIONS_BYTES)
        return own;
    memcpy(mempcpy(both, own, length), ":" ANY_LINK_ORDER, sizeof ":" ANY_LINK_ORDER);
    return both;
}

void sanitizer_allow_preloading(void)
{
    static const struct rebinding options = {"__asan_default_options", (void *)both_options,
                                             (void **)&hosts_options};
    /* A runtime that is linked into the executable makes no such check. */
    if (lookup_in(_r_debug.r_map, options.name) && !lookup_in(_r_debug.r_map, "__asan_init"))
        rebind(_r_debug.r_map, &options, 1, REBIND_PROCESS);
}
