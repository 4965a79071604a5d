/* Cancels threads: at any instruction, while they sleep, and before they have started. One that
 * reaches no cancellation point must run to its end with the request pending. */
#include "hazard.h"
#include <stdatomic.h>

static atomic_int ready, cleaned;

static void clean_up(void *unused)
{
    (void)unused;
    spin(20000);
    cleaned++;
}

static void *run_until_cancelled(void *asynchronous)
{
    pthread_cleanup_push(clean_up, NULL);
    if (asynchronous)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    ready = 1;
    for (;;) {
        spin(20000);
        if (!asynchronous)
            usleep(10);
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void *reach_no_cancellation_point(void *token)
{
    compute(0.004);
    allocate_some();
    return token;
}

static void cancel_running(void *asynchronous, unsigned after_us)
{
    ready = cleaned = 0;
    pthread_t thread = start(run_until_cancelled, asynchronous);
    while (!ready)
        usleep(50);
    usleep(after_us);
    MUST(pthread_cancel(thread) == 0);
    MUST(join(thread) == PTHREAD_CANCELED && cleaned == 1);
}

int main(void)
{
    for (unsigned i = 0; i < 50; i++) {
        cancel_running(&i, i * 100);
        cancel_running(NULL, i * 20);

        pthread_t thread = start(reach_no_cancellation_point, &i);
        pthread_cancel(thread);
        CHECK(join(thread) == &i, "a thread was cancelled where it has no cancellation point");
    }
    return pass();
}
