/* steer.c: the calls of wick/steer.h. */
#include "probe/client/steer.h"

#include "probe/client/request.h"

#include <wick/steer.h>

__attribute__((noinline)) int steer_explain_off(struct wick_error *err)
{
    return probe_is_confined() ? probe_fail_confined(err) : probe_fail_not_running(err);
}

int steer_read_options(const void *given, void *options, size_t size, const char *advice,
                       struct wick_error *err)
{
    if (!given)
        return WICK_OK;
    const size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > STEER_MAX_STRUCT_BYTES)
        return probe_fail(err, WICK_ERR_ARGUMENT, advice);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i] != 0)
            return probe_fail(err, WICK_ERR_ARGUMENT,
                              "the options set a field that this libwick.so does not know");
    memcpy(options, given, given_size < size ? given_size - given_size % sizeof given_size : size);
    return WICK_OK;
}

__attribute__((noinline)) static int trigger(const struct wick_trigger_options *given,
                                             struct wick_error *err)
{
    struct wick_trigger_options options = {0};
    const int status =
        steer_read_options(given, &options, sizeof options,
                           "set `size` in the options to sizeof(struct wick_trigger_options)", err);
    if (status != WICK_OK)
        return status;
    if (options.duration_ns < 0 || options.duration_ns > REQUEST_MAX_DURATION_NS)
        return probe_fail(err, WICK_ERR_ARGUMENT, "a trigger lasts from 0 to 24 hours");
    struct request asked = {.command = REQUEST_TRIGGER, .duration_ns = options.duration_ns};
    if (options.reason)
        memcpy(asked.kind, options.reason, strnlen(options.reason, sizeof asked.kind - 1));
    return request_ask(&asked, (struct wick_bytes){0}, NULL, err);
}

__attribute__((noinline)) static int get_status(struct wick_agent_status *status,
                                                struct wick_error *err)
{
    if (!status || status->size < sizeof status->size || status->size > STEER_MAX_STRUCT_BYTES)
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "set `size` in the status to sizeof(struct wick_agent_status)");
    struct wick_bytes answer;
    const int result = request_command(REQUEST_STATUS, &answer, err);
    if (result != WICK_OK)
        return result;
    const size_t size = status->size;
    memset(status, 0, size);
    memcpy(status, answer.data, answer.size < size ? answer.size : size);
    status->size = size;
    wick_bytes_free(&answer);
    return WICK_OK;
}

int wick_enable(struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : request_command(REQUEST_ENABLE, NULL, err);
}

int wick_disable(struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : request_command(REQUEST_DISABLE, NULL, err);
}

int wick_trigger(const struct wick_trigger_options *options, struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : trigger(options, err);
}

int wick_get_status(struct wick_agent_status *status, struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : get_status(status, err);
}
