/* labels.c: wick/labels.h. A thread's labels change by one store, of a pointer to a finished set.
 * So its sampling signal and the agent see the old set or the new one, and never a mix. */
#include "probe/label/labels.h"

#include "probe/label/edit.h"
#include "probe/label/pool.h"
#include "probe/real.h"
#include "probe/wait/waits.h"

#include <wick/labels.h>

#include <errno.h>
#include <pthread.h>

PROBE_LOCAL struct wick_labels *current_labels;

/* The arena for which this thread was last prepared, plus 1; 0 if it has no destructor pending. */
static PROBE_LOCAL uint32_t prepared_for;
static PROBE_LOCAL bool has_put_off_end;

static _Atomic uint64_t exit_key_plus_one;
static _Atomic bool is_in_use;

static void announce(void)
{
    struct arena *const arena = probe.arena;
    if (is_in_use && arena && arena->labels_offset == 0)
        arena->labels_offset = (uintptr_t)&current_labels - (uintptr_t)__builtin_thread_pointer();
}

static inline struct wick_labels *exchange(struct wick_labels *set)
{
    struct wick_labels *const former = current_labels;
    __atomic_store_n(&current_labels, set, __ATOMIC_RELEASE);
    atomic_signal_fence(memory_order_seq_cst);
    return former;
}

/* A thread-specific destructor. It waits a round, so that the host's own have the labels. */
static void end_thread(void *value)
{
    if (!has_put_off_end) {
        has_put_off_end = true;
        real_functions.pthread_setspecific((pthread_key_t)(exit_key_plus_one - 1), value);
        return;
    }
    prepared_for = 0;
    label_pool_give(exchange(NULL));
    label_pool_end_thread();
}

/* Without a key to be had, the set of each thread that ends is lost, up to the pool's limit. */
static void arrange_end(void)
{
    pthread_key_t key;
    if (exit_key_plus_one == 0 && real_create_key(&key, end_thread) &&
        !atomic_compare_exchange_strong(&exit_key_plus_one, &(uint64_t){0}, (uint64_t)key + 1))
        real_functions.pthread_key_delete(key);
    if (exit_key_plus_one != 0 &&
        real_functions.pthread_setspecific((pthread_key_t)(exit_key_plus_one - 1), &prepared_for) ==
            0 &&
        !has_put_off_end)
        label_pool_begin_thread();
}

__attribute__((noinline, cold)) static struct wick_labels *
prepare_and_exchange(struct wick_labels *set)
{
    const int saved_errno = errno;
    if (waits_are_deferred) /* They were under the labels that are about to go. */
        waits_flush(NULL);
    const bool is_new = prepared_for == 0;
    prepared_for = probe.generation + 1;
    if (is_new)
        arrange_end();
    is_in_use = true;
    announce();
    errno = saved_errno;
    return exchange(set);
}

struct wick_labels *wick_labels_swap(struct wick_labels *labels)
{
    if (labels == current_labels) /* Both are empty. */
        return NULL;
    if (prepared_for != probe.generation + 1 || waits_are_deferred)
        return prepare_and_exchange(labels);
    return exchange(labels);
}

/* `text` is padded to `size`. NULL, and counted, if there is no memory. */
static struct wick_labels *make_set(const char *text, size_t size, uint64_t identity)
{
    struct wick_labels *const set = label_pool_take(size);
    if (!set) {
        probe_count(COUNTER_REFUSED_LABELS, 1);
        return NULL;
    }
    memcpy(set->text, text, size);
    set->identity = identity;
    return set;
}

__attribute__((noinline)) static void change(const char *key, const char *value)
{
    struct label_text text;
    if (!label_edit(current_labels, key, value, &text))
        return;
    const size_t size = text.size + -text.size % sizeof(uint64_t);
    label_pool_give(wick_labels_swap(
        size > 0 ? make_set(text.bytes, size, labels_hash(text.bytes, size)) : NULL));
}

void wick_label_set(const char *key, const char *value)
{
    if (probe_is_active())
        change(key, value);
    else
        wick_labels_clear();
}

void wick_labels_clear(void)
{
    if (current_labels)
        label_pool_give(wick_labels_swap(NULL));
}

struct wick_labels *wick_labels_save(void)
{
    const struct wick_labels *const set = current_labels;
    return set && probe_is_active() ? make_set(set->text, set->size, set->identity) : NULL;
}

void wick_labels_free(struct wick_labels *labels)
{
    if (labels)
        label_pool_give(labels);
}

size_t labels_copy(uint64_t *words)
{
    const struct wick_labels *const set = current_labels;
    if (!set || set->size > LABELS_MAX_BYTES) /* The host may have scribbled on it. */
        return 0;
    memcpy(words, set->text, set->size);
    return set->size / sizeof(uint64_t);
}

void labels_inherit(struct thread *thread)
{
    thread->inherited_labels = wick_labels_save();
}

void labels_begin_thread(struct thread *thread)
{
    struct wick_labels *const inherited = thread->inherited_labels;
    thread->inherited_labels = NULL;
    wick_labels_free(wick_labels_swap(inherited));
}

void labels_end_thread(struct thread *thread)
{
    wick_labels_free(thread->inherited_labels);
    thread->inherited_labels = NULL;
}

void labels_announce(void)
{
    announce();
}
