#include "agent/control.h"
int control_start(const struct parts *parts, struct wick_error *err)
{
    (void)parts, (void)err;
    return WICK_OK;
}
void control_finish(void)
{
}
