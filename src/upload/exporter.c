#include "upload/exporter.h"

#include "upload/sanitize.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_QUOTED_BYTES = 380 };

void verdict_append(struct verdict *verdict, const char *format, ...)
{
    const size_t used = strlen(verdict->reason);
    va_list args;
    va_start(args, format);
    vsnprintf(verdict->reason + used, sizeof verdict->reason - used, format, args);
    va_end(args);
}

void verdict_quote(struct verdict *verdict, const char *words, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(verdict->reason, sizeof verdict->reason, format, args);
    va_end(args);

    char line[MAX_QUOTED_BYTES + 1], valid[sizeof line];
    size_t at = 0, used = 0;
    for (; at < size && words[at] && used < MAX_QUOTED_BYTES; at++) {
        if (!isspace((unsigned char)words[at]))
            line[used++] = words[at];
        else if (used > 0 && line[used - 1] != ' ')
            line[used++] = ' ';
    }
    line[used - (used > 0 && line[used - 1] == ' ')] = '\0';
    if (used > 0)
        verdict_append(verdict, ": %s%s", sanitize_text(valid, sizeof valid, line),
                       at < size ? "..." : "");
}

static enum verdict_kind kind_of_status(long status)
{
    if (status / 100 == 2)
        return VERDICT_DELIVERED;
    if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN ||
        status == HTTP_PROXY_UNAUTHORIZED)
        return VERDICT_DENIED;
    return status == 0 || status == HTTP_TIMEOUT || status == HTTP_TOO_MANY || status / 100 == 5
               ? VERDICT_RETRY
               : VERDICT_REFUSED;
}

struct verdict verdict_of_response(const struct http_response *response)
{
    struct verdict verdict = {kind_of_status(response->status), response->retry_after_ns, ""};
    if (response->status == 0)
        verdict_append(&verdict, "%s", response->failure.message);
    else if (verdict.kind != VERDICT_DELIVERED)
        verdict_quote(&verdict, (const char *)response->body.items, response->body.count,
                      "status %ld%s", response->status,
                      response->status / 100 == 3 ? " (a redirect, which wick does not follow)"
                                                  : "");
    return verdict;
}
