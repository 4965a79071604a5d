#include "agent/answer.h"

#include "base/error.h"

void answer_encode(struct answer *answer, struct wick_profile *profile)
{
    wick_profile_serialize(profile, WICK_ENCODING_GZIP, &answer->bytes, &answer->size,
                           &answer->err);
    wick_profile_free(profile);
}

static void run(struct job *job)
{
    struct answer *const answer = (struct answer *)job;
    struct wick_profile *const profile = naming_make_profile(
        answer->parts->namer, answer->takes, answer->takes[1] ? 2 : 1, &answer->options);
    for (size_t i = 0; i < NAMING_MAX_TAKES; i++)
        take_free(answer->takes[i]);
    if (profile)
        (answer->encode ?: answer_encode)(answer, profile);
    else
        error_set(&answer->err, WICK_ERR_MEMORY, "the agent is out of memory");
    namer_rest(answer->parts->namer);
}

static void finish(struct job *job)
{
    ((struct answer *)job)->done((struct answer *)job);
}

void answer_start(struct answer *answer, const struct parts *parts)
{
    answer->job = (struct job){run, finish, NULL};
    answer->parts = parts;
    worker_add(parts->naming_worker, &answer->job);
}
