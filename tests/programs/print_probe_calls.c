/* print_probe_calls.c: prints each row of the probe's table, but for those that start an agent: a
 * name and its fixed arguments. */
#include "sys/probe_calls.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdio.h>

int main(void)
{
    for (const struct system_call *call = probe_calls; call < probe_calls + n_probe_calls; call++) {
        if (call->purpose == CALLS_TO_START_AGENT)
            continue;
        printf("%s", call->name);
        for (size_t i = 0; i < call->n_arguments; i++)
            call->arguments[i] == CALL_ANY ? printf(" any")
                                           : printf(" %u", (uint32_t)call->arguments[i]);
        putchar('\n');
    }
    return 0;
}
