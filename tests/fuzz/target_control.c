/* target_control.c: gives the same bytes to each decoder of the control protocol, and to the
 * readers of settings, of socket names and of "pid:" sources. What they accept must be in range. */
#include "forged_arena.h"

#include "input/live.h"
#include "protocol/request.h"

static bool is_duration(int64_t duration_ns)
{
    return duration_ns >= 0 && duration_ns <= REQUEST_MAX_DURATION_NS;
}

static void read_text(const char *text)
{
    struct settings settings;
    if (settings_parse(text, &settings)) {
        char written[SETTINGS_TEXT_BYTES];
        struct settings again;
        settings_format(&settings, written);
        require(settings_parse(written, &again) && memcmp(&settings, &again, sizeof again) == 0,
                "settings do not read back");
    }
    struct control_name name;
    require(!control_parse_name(text, &name) || name.agent > 0, "a name has no agent");

    struct live_request source;
    struct wick_error err = {0};
    if (strncmp(text, "pid:", strlen("pid:")) != 0)
        return;
    if (live_parse_source(text, "cpu", &source, &err) == WICK_OK)
        require(source.pid > 0 && is_duration(source.duration_ns) &&
                    memchr(source.kind, '\0', sizeof source.kind),
                "a source is out of range");
    else
        require(*err.message, "an unclear failure");
}

static void run(const uint8_t *bytes, size_t size)
{
    struct request request;
    struct request_reply reply;
    struct wick_error err = {0};
    if (request_decode(bytes, size, false, &request, &err) == WICK_OK)
        require(request.command >= REQUEST_STATUS && request.command <= REQUEST_LAST_COMMAND &&
                    request.pid >= 0 && is_duration(request.duration_ns) &&
                    memchr(request.kind, '\0', sizeof request.kind),
                "a request is out of range");
    else
        require(*err.message, "an unclear failure");
    if (request_decode_reply(bytes, size, &reply))
        require(is_duration(reply.duration_ns) &&
                    memchr(reply.outcome.message, '\0', sizeof reply.outcome.message),
                "a reply is out of range");
    char *const text = strndup((const char *)bytes, size);
    require(text, "no memory");
    read_text(text);
    free(text);
}

static void make_seeds(void)
{
    char settings[SETTINGS_TEXT_BYTES];
    struct sockaddr_un address;
    settings_format(&forged_settings, settings);
    control_address(&(struct control_name){1, 2, 3}, &address);
    const char *const texts[] = {settings, address.sun_path + 1,
                                 "pid:12?kind=heap&seconds=2&tree=1",
                                 "pid:self?for=1m1.5s&totals=1"};
    byte_vec seed = {0};
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++) {
        seed_append(&seed, texts[i], strlen(texts[i]));
        seed_save(&seed);
    }
    seed_append(
        &seed,
        &(struct request){REQUEST_MAGIC, REQUEST_VERSION, REQUEST_CAPTURE, 0, 1, 1, "cpu", 0},
        sizeof(struct request));
    seed_save(&seed);
    seed_append(&seed, &(struct request_reply){.magic = REQUEST_MAGIC, .stage = REQUEST_DONE},
                sizeof(struct request_reply));
    seed_save(&seed);
    vec_free(&seed);
}

const struct target target_control = {"control", run, make_seeds};
