/* ctl_status.h: what `wick ps`, `wick ctl` and `wick capture` share. An agent's status is read
 * leniently, since it may be older or newer than the command. */
#ifndef WICK_CLI_LIVE_CTL_STATUS_H
#define WICK_CLI_LIVE_CTL_STATUS_H

#include "cli/command.h"
#include "input/live.h"
#include "report/json.h"

/* Takes the pid from the first operand, and the duration. Prints a usage error if it fails. */
bool ctl_read_request(const struct arguments *arguments, const struct command_option *duration,
                      struct live_request *request);

/* Returns NULL, and says why, unless it is a JSON object. */
json_t *ctl_status_parse(const byte_vec *bytes, struct wick_error *err);

/* "" and 0 if there is no such key. */
const char *ctl_status_text(const json_t *object, const char *key);
int64_t ctl_status_number(const json_t *object, const char *key);

struct ctl_phrase {
    char text[96];
};

/* "enabled", "disabled" or "triggered". */
const char *ctl_status_state(const json_t *status);

/* Such as "2s every 10s". */
struct ctl_phrase ctl_status_schedule(const json_t *status);

struct ctl_phrase ctl_status_user(const json_t *status);

void ctl_status_print(const json_t *status, FILE *out);

#endif
