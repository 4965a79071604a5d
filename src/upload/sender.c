#include "upload/sender.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash_index.h"

#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#define FIRST_BACKOFF_NS (200 * NS_PER_MS)
#define MAX_BACKOFF_NS (30 * NS_PER_SECOND)

int sender_open(struct sender *sender, const struct destination *destination,
                struct wick_error *err)
{
    const struct exporter *const exporter = destination->exporter;
    *sender = (struct sender){.exporter = exporter, .state = calloc(1, exporter->state_size)};
    int status =
        sender->state ? exporter->open(destination, sender->state, err) : wick_fail_memory(err);
    if (status == WICK_OK)
        status = http_open(&destination->http, &sender->client, err);
    if (status != WICK_OK && err && strncmp(err->message, "--", 2) != 0)
        error_prefix(err, "--%s", exporter->name);
    return status;
}

void sender_close(struct sender *sender)
{
    if (sender->state && sender->exporter->close)
        sender->exporter->close(sender->state);
    free(sender->state);
    http_close(sender->client);
    *sender = (struct sender){0};
}

bool sender_takes(const struct sender *sender, const char *kind)
{
    return !sender->exporter->takes || sender->exporter->takes(kind);
}

struct verdict sender_send_part(struct sender *sender, const upload_parts *parts,
                                uint32_t *n_arrived)
{
    if (*n_arrived >= parts->count)
        return (struct verdict){.kind = VERDICT_DELIVERED};
    struct verdict verdict =
        sender->exporter->send(sender->state, sender->client, &parts->items[*n_arrived]);
    if (verdict.kind == VERDICT_DELIVERED)
        ++*n_arrived;
    else if (*n_arrived > 0)
        verdict_append(&verdict, " (%u of its %zu parts arrived)", *n_arrived, parts->count);
    if (verdict.kind == VERDICT_DENIED && *http_secrets_problem(sender->client))
        verdict_append(&verdict, " (the old secret is still in use: %s)",
                       http_secrets_problem(sender->client));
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

int64_t upload_backoff_ns(unsigned n_failures, int64_t max_ns)
{
    const int64_t longest =
        MIN(FIRST_BACKOFF_NS / 2 << MIN(n_failures, 16), max_ns ?: MAX_BACKOFF_NS);
    return longest / 2 + (int64_t)(draw() % (uint64_t)(longest / 2));
}

bool upload_pause(unsigned n_failures, int64_t retry_after_ns)
{
    const int64_t backoff_ns = upload_backoff_ns(n_failures, 0);
    const int64_t wait_ns = MAX(retry_after_ns, backoff_ns);
    if (wait_ns > MAX_BACKOFF_NS)
        return false;
    nanosleep(&(struct timespec){wait_ns / NS_PER_SECOND, wait_ns % NS_PER_SECOND}, NULL);
    return true;
}
