#include "upload/exporter.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_QUOTED_BYTES = 400 };

static enum verdict_kind kind_of_status(long status)
{
    if (status / 100 == 2)
        return VERDICT_DELIVERED;
    return status == 0 || status == 408 || status == 429 || status / 100 == 5 ? VERDICT_RETRY
                                                                              : VERDICT_REFUSED;
}

/* Appends the start of the text, on one line. */
static void quote(struct verdict *verdict, const char *text)
{
    char words[MAX_QUOTED_BYTES + 1];
    size_t size = 0;
    for (; *text && size < MAX_QUOTED_BYTES; text++) {
        if (!isspace((unsigned char)*text))
            words[size++] = *text;
        else if (size > 0 && words[size - 1] != ' ')
            words[size++] = ' ';
    }
    while (size > 0 && words[size - 1] == ' ')
        size--;
    const size_t used = strlen(verdict->reason);
    if (size > 0)
        snprintf(verdict->reason + used, sizeof verdict->reason - used, ": %.*s%s", (int)size,
                 words, *text ? "..." : "");
}

struct verdict verdict_of_response(const struct http_response *response)
{
    struct verdict verdict = {kind_of_status(response->status), response->retry_after_ns, ""};
    if (response->status == 0) {
        snprintf(verdict.reason, sizeof verdict.reason, "%.500s", response->failure.message);
        return verdict;
    }
    if (verdict.kind == VERDICT_DELIVERED)
        return verdict;
    snprintf(verdict.reason, sizeof verdict.reason, "status %ld%s", response->status,
             response->status / 100 == 3 ? " (a redirect, which wick does not follow)" : "");
    if (response->body.count > 0)
        quote(&verdict, (const char *)response->body.items);
    return verdict;
}
