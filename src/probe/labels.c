#include "probe/labels.h"
PROBE_LOCAL struct wick_labels *current_labels;
size_t labels_copy(uint64_t *words)
{
    (void)words;
    return 0;
}
site_id labels_site(void)
{
    return 0;
}
void labels_inherit(struct thread *thread)
{
    (void)thread;
}
void labels_begin_thread(struct thread *thread)
{
    (void)thread;
}
void labels_end_thread(struct thread *thread)
{
    (void)thread;
}
void labels_after_fork(void)
{
}
