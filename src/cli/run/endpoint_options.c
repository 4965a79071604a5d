#include "cli/run/endpoint_options.h"

#include "agent/scrape/cmdline.h"
#include "base/file.h"
#include "base/secret.h"
#include "cli/run/run_options.h"
#include "proc/procfs.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define TOKEN_VARIABLE "WICK_LISTEN_TOKEN"

enum { MAX_COMMAND_LINE_BYTES = 8 << 20 };

const struct command_option option_listen = {
    .name = "listen",
    .value = "[HOST:]PORT",
    .help = "serve /debug/pprof/ and /metrics; a bare port means loopback, and 0 any free one. "
            "Without a token, whoever can connect can read the profiles",
    .variable = "WICK_LISTEN",
};

const struct command_option option_listen_token_file = {
    .name = "listen-token-file",
    .value = "FILE",
    .help = "answer only requests with the token in this file, or else in " TOKEN_VARIABLE,
    .variable = "WICK_LISTEN_TOKEN_FILE",
};

/* The same for a process that has asked for an agent. It is empty if /proc hides it. */
static char *mask_starter(const char *pid, const char *token, size_t *size)
{
    byte_vec bytes = {0};
    VEC(char *) words = {0};
    const int fd = procfs_open((pid_t)strtol(pid, NULL, 10), "cmdline");
    bool is_read =
        fd >= 0 && file_read_all(fd, MAX_COMMAND_LINE_BYTES, &bytes) && vec_push(&bytes, '\0');
    for (size_t at = 0; is_read && at + 1 < bytes.count; at += strlen((char *)bytes.items + at) + 1)
        is_read = vec_push(&words, (char *)bytes.items + at);
    char *const masked = cmdline_mask(
        is_read && vec_push(&words, NULL) ? words.items : (char *[]){NULL}, token, size);
    if (fd >= 0)
        close(fd);
    vec_free(&words);
    vec_free(&bytes);
    return masked;
}

static void announce(const struct arguments *arguments, const struct endpoint_plan *endpoint,
                     bool port_was_chosen)
{
    const bool is_loopback = listen_is_loopback(&endpoint->socket_address);
    const bool is_quiet = arguments_flag(arguments, &run_option_quiet);
    if (port_was_chosen || !is_quiet)
        cli_note("serving http://%s/debug/pprof/%s", endpoint->address,
                 endpoint->token.text ? " to those with the token"
                 : is_loopback        ? " to every user of this machine"
                                      : "");
    if (!is_loopback && !endpoint->token.text)
        cli_note("warning: anyone who can reach %s can read function names, file paths, labels "
                 "and the command line. Give --listen-token-file, or listen on loopback",
                 endpoint->address);
}

int endpoint_options_read(const struct arguments *arguments, struct plan *plan)
{
    static struct listen_text address;
    struct endpoint_plan *const endpoint = &plan->endpoint;
    const char *const text = arguments_text(arguments, &option_listen);
    const char *const token_file = arguments_text(arguments, &option_listen_token_file);
    if (!text)
        return token_file ? cli_usage_error(arguments->command,
                                            "--listen-token-file (or WICK_LISTEN_TOKEN_FILE) "
                                            "guards --listen, which is not given")
                          : 0;
    struct wick_error err;
    if (listen_parse(text, &endpoint->socket_address, &err) != WICK_OK)
        return cli_usage_error(arguments->command, "--listen (or WICK_LISTEN): %s", err.message);
    const bool chooses_port = endpoint->socket_address.v4.sin_port == 0; /* Where v6 has it too. */

    /* The reservation stays open, so the port that the user is told is the agent's. */
    int reservation;
    static char token_path[PATH_MAX]; /* The agent overwrites its arguments. */
    snprintf(token_path, sizeof token_path, "%s", token_file ?: "");
    if (secret_read(token_file ? token_path : NULL, TOKEN_VARIABLE, SECRET_ONE_LINE,
                    &endpoint->token, &err) != WICK_OK)
        return cli_fail(&err);
    const char *const token = endpoint->token.text;
    if (listen_reserve(&endpoint->socket_address, &reservation, &err) != WICK_OK)
        return cli_fail(&err);
    address = listen_format(&endpoint->socket_address);
    endpoint->address = address.text;

    /* What `wick agent` prints is for the library that ran it. */
    const bool is_for_library = arguments->command == &command_agent;
    size_t *const size = &endpoint->command_line_size;
    endpoint->command_line = is_for_library ? mask_starter(arguments->operands[0], token, size)
                                            : cmdline_mask(arguments->operands, token, size);
    if (!endpoint->command_line) {
        error_set(&err, WICK_ERR_MEMORY, "out of memory");
        return cli_fail(&err);
    }
    if (!is_for_library)
        announce(arguments, endpoint, chooses_port);
    return 0;
}
