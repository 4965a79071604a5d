#include "agent/control/request_steer.h"

#include "agent/control/socket.h"
#include "agent/control/status.h"
#include "agent/record/schedule.h"
#include "base/error.h"
#include "protocol/control.h"
#include "protocol/request.h"

int request_steer_enable(struct request *request, struct wick_error *err)
{
    (void)request, (void)err;
    schedule_enable(control_parts()->schedule);
    return WICK_OK;
}

int request_steer_disable(struct request *request, struct wick_error *err)
{
    (void)request, (void)err;
    schedule_disable(control_parts()->schedule);
    return WICK_OK;
}

int request_steer_trigger(struct request *request, struct wick_error *err)
{
    const struct request_trigger *asked = request->payload.data;
    if (request->payload.size != sizeof *asked ||
        !memchr(asked->reason, '\0', sizeof asked->reason))
        return wick_fail(err, WICK_ERR_FORMAT, "the request for a trigger is malformed");
    if (asked->duration_ns < 0 || asked->duration_ns > CONTROL_MAX_DURATION_NS)
        return wick_fail(err, WICK_ERR_ARGUMENT, "a trigger lasts from 0 to 24 hours");
    return schedule_trigger(control_parts()->schedule, asked->duration_ns,
                            asked->reason[0] ? asked->reason : "wick_trigger", err);
}

int request_steer_status(struct request *request, struct wick_error *err)
{
    const struct wick_agent_status status = control_status_numbers(control_parts());
    return requests_answer_bytes(request, &status, sizeof status, err);
}
