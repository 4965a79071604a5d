#include "upload/sender.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash_index.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#define FIRST_BACKOFF_NS (200 * NS_PER_MS)
#define MAX_BACKOFF_NS (30 * NS_PER_SECOND)

int sender_open(struct sender *sender, const struct destination *destination,
                struct wick_error *err)
{
    *sender = (struct sender){.destination = destination};
    int status = destination->exporter->open(destination, &sender->state, err);
    sender->is_open = status == WICK_OK;
    if (status == WICK_OK)
        status = http_open(&destination->http, &sender->client, err);
    if (status != WICK_OK && err && strncmp(err->message, "--", 2) != 0)
        error_prefix(err, "--%s", destination->exporter->name);
    return status;
}

void sender_close(struct sender *sender)
{
    if (sender->is_open)
        sender->destination->exporter->close(sender->state);
    http_close(sender->client);
    *sender = (struct sender){0};
}

static struct verdict send_parts(struct sender *sender, const upload_parts *parts,
                                 struct upload_progress *progress)
{
    struct verdict verdict = {.kind = VERDICT_DELIVERED};
    if (progress->encoded)
        progress->encoded(progress->context);
    while (progress->n_arrived < parts->count) {
        verdict = sender->destination->exporter->send(sender->state, sender->client,
                                                      &parts->items[progress->n_arrived]);
        if (verdict.kind != VERDICT_DELIVERED)
            break;
        if (++progress->n_arrived < parts->count && progress->record)
            progress->record(progress->context);
    }
    const size_t used = strlen(verdict.reason);
    if (verdict.kind != VERDICT_DELIVERED && progress->n_arrived > 0)
        snprintf(verdict.reason + used, sizeof verdict.reason - used,
                 " (%u of its %zu parts arrived)", progress->n_arrived, parts->count);
    return verdict;
}

struct verdict sender_send(struct sender *sender, const struct upload *upload,
                           struct upload_progress *progress)
{
    upload_parts parts = {0};
    struct wick_error err;
    struct verdict verdict = {.kind = VERDICT_REFUSED};
    if (sender->destination->exporter->encode(sender->state, upload, &parts, &err) == WICK_OK)
        verdict = send_parts(sender, &parts, progress);
    else
        snprintf(verdict.reason, sizeof verdict.reason, "%.500s", err.message);
    vec_for_each (part, &parts)
        vec_free(part);
    vec_free(&parts);
    return verdict;
}

bool upload_is_empty(const struct wick_profile *profile)
{
    struct wick_sample sample;
    for (size_t i = 0; wick_profile_get_sample(profile, i, &sample); i++)
        for (size_t j = 0; j < sample.n_values; j++)
            if (sample.values[j] != 0)
                return false;
    return true;
}

static uint64_t draw(void)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number)
        return number;
    return hash_pair((uint64_t)clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
}

void upload_draw_id(struct upload *upload)
{
    const uint64_t halves[] = {draw(), draw()};
    memcpy(upload->id, halves, sizeof upload->id);
}

int64_t upload_backoff_ns(unsigned n_failures)
{
    const int64_t longest = MIN(FIRST_BACKOFF_NS / 2 << MIN(n_failures, 16), MAX_BACKOFF_NS);
    return longest / 2 + (int64_t)(draw() % (uint64_t)(longest / 2));
}

bool upload_pause(unsigned n_failures, int64_t retry_after_ns)
{
    const int64_t backoff_ns = upload_backoff_ns(n_failures);
    const int64_t wait_ns = MAX(retry_after_ns, backoff_ns);
    if (wait_ns > MAX_BACKOFF_NS)
        return false;
    nanosleep(&(struct timespec){wait_ns / NS_PER_SECOND, wait_ns % NS_PER_SECOND}, NULL);
    return true;
}
