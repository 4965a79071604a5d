#include "protocol/request.h"

#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OLDER ": it is older than this wick. Use the wick that started it, or restart it"

socklen_t control_address(const struct control_name *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                                CONTROL_NAME_PREFIX "%d-%016" PRIx64 "-%016" PRIx64, name->agent,
                                name->tree, name->nonce);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool control_parse_name(const char *text, struct control_name *name)
{
    if (strncmp(text, CONTROL_NAME_PREFIX, strlen(CONTROL_NAME_PREFIX)) != 0)
        return false;
    char *end;
    const long agent = strtol(text + strlen(CONTROL_NAME_PREFIX), &end, 10);
    if (agent <= 0 || agent > INT_MAX || *end != '-')
        return false;
    name->agent = (pid_t)agent;
    name->tree = strtoull(end + 1, &end, 16);
    if (*end != '-')
        return false;
    name->nonce = strtoull(end + 1, NULL, 16);
    struct sockaddr_un address;
    control_address(name, &address);
    return strcmp(text, address.sun_path + 1) == 0;
}

static int refuse(struct wick_error *err, int code, const char *message)
{
    err->code = code;
    snprintf(err->message, sizeof err->message, "%s", message);
    return code;
}

static bool is_duration(int64_t duration_ns)
{
    return duration_ns >= 0 && duration_ns <= REQUEST_MAX_DURATION_NS;
}

int request_decode(const void *bytes, size_t size, bool is_from_tree, struct request *request,
                   struct wick_error *err)
{
    *request = (struct request){0};
    if (size > REQUEST_MAX_BYTES)
        return refuse(err, WICK_ERR_LIMIT, "the request is larger than 4 KiB");
    if (size >= offsetof(struct request, pid))
        memcpy(request, bytes, size < sizeof *request ? size : sizeof *request);
    if (request->magic != REQUEST_MAGIC || request->version == 0)
        return refuse(err, WICK_ERR_FORMAT, "the request is malformed");
    if (request->version > REQUEST_VERSION)
        return refuse(err, WICK_ERR_ARGUMENT, "the agent does not know this protocol" OLDER);
    if (size < offsetof(struct request, capture_id) || request->command == 0 || request->pid < 0 ||
        request->pid > INT_MAX || !memchr(request->kind, '\0', sizeof request->kind))
        return refuse(err, WICK_ERR_FORMAT, "the request is malformed");
    if (request->command > REQUEST_LAST_COMMAND &&
        !(is_from_tree && request->command >= REQUEST_STOP &&
          request->command <= REQUEST_CAPTURE_CLOSE))
        return refuse(err, WICK_ERR_ARGUMENT, "the agent does not know this command" OLDER);
    bool has_unknown_option =
        (request->flags & ~(uint32_t)(REQUEST_ALL_FLAGS | (is_from_tree ? REQUEST_CUSTOM : 0))) ||
        (request->capture_id != 0 && !is_from_tree);
    for (size_t i = sizeof *request; i < size; i++)
        has_unknown_option |= ((const char *)bytes)[i] != 0;
    if (has_unknown_option)
        return refuse(err, WICK_ERR_ARGUMENT, "the agent does not know one of the options" OLDER);
    if (!is_duration(request->duration_ns))
        return refuse(err, WICK_ERR_LIMIT, "the duration must be from 0 to 24 hours");
    return WICK_OK;
}

bool request_decode_reply(const void *bytes, size_t size, struct request_reply *reply)
{
    if (size < sizeof *reply)
        return false;
    memcpy(reply, bytes, sizeof *reply);
    reply->outcome.message[sizeof reply->outcome.message - 1] = '\0';
    return reply->magic == REQUEST_MAGIC && is_duration(reply->duration_ns) &&
           (reply->stage == REQUEST_STARTED || reply->stage == REQUEST_DONE);
}
