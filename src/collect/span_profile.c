#include "collect/span_profile.h"
struct wick_profile *span_profile_read(struct process *process, const void *payload, size_t size,
                                       struct wick_error *err)
{
    (void)process, (void)payload, (void)size, (void)err;
    return NULL;
}
