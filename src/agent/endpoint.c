#include "agent/endpoint.h"
int endpoint_start(const struct parts *parts, struct wick_error *err)
{
    (void)parts, (void)err;
    return WICK_OK;
}
void endpoint_finish(void)
{
}
