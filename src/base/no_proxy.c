#include "base/no_proxy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libcurl knows ranges since 7.86. */
#define THIS_MACHINE "localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1"

char *no_proxy_list(void)
{
    const char *const lower = getenv("no_proxy");
    const char *const given = lower && *lower ? lower : getenv("NO_PROXY") ?: "";
    if (strcmp(given, "*") == 0) /* It means every host only where it stands alone. */
        return strdup(given);
    char *list;
    return asprintf(&list, THIS_MACHINE ",%s", given) < 0 ? NULL : list;
}
