#include "probe/request.h"

#include "probe/failure.h"

int request_ask(enum request_type type, const void *payload, size_t size, struct wick_bytes *answer,
                struct wick_error *err)
{
    (void)type, (void)payload, (void)size, (void)answer;
    return probe_fail(err, WICK_ERR_SYSTEM, "the agent takes no requests");
}
