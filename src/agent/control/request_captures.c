#include "agent/control/request_captures.h"

#include "base/error.h"
#include "base/suggest.h"
#include "collect/capture.h"
#include "collect/kinds/custom.h"
#include "collect/symbol_tables.h"
#include "protocol/request.h"

#include <stdio.h>

struct client_capture {
    uint64_t id;
    struct capture *capture; /* NULL if the slot is free. */
};

static const struct request_capture *read_payload(const struct request *request,
                                                  struct wick_error *err)
{
    const struct request_capture *asked = request->payload.data;
    if (request->payload.size == sizeof *asked && memchr(asked->kind, '\0', sizeof asked->kind))
        return asked;
    error_set(err, WICK_ERR_FORMAT, "the request for a capture is malformed");
    return NULL;
}

static int fail_unknown_kind(const char *name, struct wick_error *err)
{
    struct suggestion suggestion = {.typed = name};
    char known[256] = "";
    for (size_t i = 0, used = 0; kinds[i]; i++) {
        if (kinds[i] == &kind_custom)
            continue;
        suggestion_consider(&suggestion, kinds[i]->name);
        used += (size_t)snprintf(known + used, sizeof known - used, "%s, ", kinds[i]->name);
    }
    if (suggestion.best)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "'%s' is no kind of profile; did you mean '%s'?",
                         name, suggestion.best);
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "'%s' is no kind of profile; use one of %sor a name given to wick_custom_get",
                     name, known);
}

int request_captures_find_kind(const struct collector *collector, const char *name, bool is_custom,
                               const struct kind **kind, struct wick_error *err)
{
    *kind = is_custom || kind_find(name, strlen(name)) >= 0 ? custom_lookup_kind(name) : NULL;
    if (!*kind && is_custom)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "there is no room for '%s': a run may have %d custom profiles", name,
                         MAX_CUSTOM_KINDS);
    if (!*kind)
        return fail_unknown_kind(name, err);
    if ((*kind)->records & ~collector->settings.records)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is not being recorded: add '%s' to `wick run --profiles`, or to "
                         "`profiles` in the options of wick_start",
                         name, (*kind)->traits & KIND_CUSTOM ? kind_custom.name : name);
    return WICK_OK;
}

static void close_slot(struct client_capture *slot)
{
    if (slot->capture)
        capture_close(slot->capture);
    slot->capture = NULL;
}

int request_captures_open(struct request *request, struct wick_error *err)
{
    struct collector *const collector = request->tree->collector;
    struct client *const client = request->client;
    const struct request_capture *asked = read_payload(request, err);
    const struct kind *kind = NULL;
    if (!asked ||
        request_captures_find_kind(collector, asked->kind, asked->is_custom, &kind, err) != WICK_OK)
        return err->code;
    if (asked->flags & ~(uint64_t)WICK_CAPTURE_WHOLE_TREE)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the options of the capture have an unknown flag");
    if (!client->captures &&
        !(client->captures = calloc(REQUEST_MAX_CAPTURES, sizeof *client->captures)))
        return wick_fail_memory(err);

    struct client_capture *const slot = &client->captures[asked->id % REQUEST_MAX_CAPTURES];
    const pid_t pid = asked->flags & WICK_CAPTURE_WHOLE_TREE ? CAPTURE_WHOLE_TREE : request->pid;
    close_slot(slot);
    *slot = (struct client_capture){asked->id, capture_open(collector, kind, pid)};
    return slot->capture ? WICK_OK : wick_fail_memory(err);
}

static struct client_capture *find_slot(const struct request *request, struct wick_error *err)
{
    struct client_capture *const slots = request->client->captures;
    const struct request_capture *asked = read_payload(request, err);
    if (!asked)
        return NULL;
    struct client_capture *const slot = slots ? &slots[asked->id % REQUEST_MAX_CAPTURES] : NULL;
    if (slot && slot->capture && slot->id == asked->id)
        return slot;
    error_set(err, WICK_ERR_ARGUMENT, "the capture has been closed");
    return NULL;
}

static int apply(void (*action)(struct capture *capture), const struct request *request,
                 struct wick_error *err)
{
    const struct client_capture *slot = find_slot(request, err);
    if (!slot)
        return err->code;
    action(slot->capture);
    return WICK_OK;
}

int request_captures_pause(struct request *request, struct wick_error *err)
{
    return apply(capture_pause, request, err);
}

int request_captures_resume(struct request *request, struct wick_error *err)
{
    return apply(capture_resume, request, err);
}

int request_captures_reset(struct request *request, struct wick_error *err)
{
    return apply(capture_reset, request, err);
}

int request_captures_take(struct request *request, struct wick_error *err)
{
    const struct client_capture *slot = find_slot(request, err);
    if (!slot)
        return err->code;
    struct wick_profile *const profile = capture_begin_take(slot->capture);
    const int status = requests_answer_profile(request, profile, err);
    capture_end_take(slot->capture, status == WICK_OK);
    wick_profile_free(profile);
    symbol_tables_rest(request->tree->collector);
    return status;
}

int request_captures_close(struct request *request, struct wick_error *err)
{
    struct client_capture *const slot = find_slot(request, err);
    if (!slot)
        return err->code;
    close_slot(slot);
    return WICK_OK;
}

void request_captures_close_all(struct client *client)
{
    for (size_t i = 0; client->captures && i < REQUEST_MAX_CAPTURES; i++)
        close_slot(&client->captures[i]);
    free(client->captures);
    client->captures = NULL;
}
