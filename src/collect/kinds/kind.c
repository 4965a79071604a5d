#include "collect/kinds/kind.h"

#include "collect/kinds/custom.h"

const struct kind *const kinds[] = {&kind_cpu,     &kind_heap,  &kind_allocs, &kind_peak,
                                    &kind_mapped,  &kind_block, &kind_mutex,  &kind_wall,
                                    &kind_threads, &kind_spans, &kind_custom, NULL};

_Static_assert(ARRAY_COUNT(kinds) <= MAX_KINDS, "a set of kinds is an array of MAX_KINDS");

int kind_find(const char *name, size_t length)
{
    for (int i = 0; kinds[i]; i++)
        if (strlen(kinds[i]->name) == length && memcmp(kinds[i]->name, name, length) == 0)
            return i;
    return -1;
}

void kind_read_state(const struct kind *kind, struct process *process, struct sample_sink sink)
{
    if (kind->traits & KIND_CUSTOM)
        custom_read_state(kind, process, sink);
    else
        kind->read_state(process, sink);
}
