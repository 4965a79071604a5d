/* view.c: wick view, which serves the viewer on loopback. */
#include "cli/read/inputs.h"
#include "input/live.h"
#include "viewer/html.h"
#include "viewer/listing.h"
#include "viewer/server.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <unistd.h>

static const struct command_option option_port = {
    .name = "port",
    .letter = 'p',
    .value = "PORT",
    .help = "listen on this port of 127.0.0.1 (default: a free one)",
};

static const struct command_option option_open = {
    .name = "open",
    .help = "open the page with $BROWSER, or else xdg-open",
};

static const struct command_option option_secret = {
    .name = "secret",
    .help = "put a secret in the URL, and let in any user of this machine who knows it",
};

typedef VEC(char *) name_vec;

/* Copies the operands, with pid:1234 for 1234 unless that is a file. */
static bool spell_out_pids(const struct arguments *arguments, name_vec *names)
{
    if (!vec_reserve(names, arguments->n_operands + 1))
        return false;
    for (size_t i = 0; i < arguments->n_operands; i++) {
        const char *const operand = arguments->operands[i];
        pid_t pid;
        const bool is_pid = live_parse_pid(operand, &pid) && access(operand, F_OK) != 0;
        if (asprintf(&names->items[i], "%s%s", is_pid ? "pid:" : "", operand) < 0)
            return false;
        names->count++;
    }
    names->items[names->count] = NULL;
    return true;
}

static int read_catalog(struct viewer_data *data, json_t **catalog, struct wick_error *err)
{
    byte_vec json = {0};
    const int status = viewer_data_catalog(data, &json, err);
    if (status == WICK_OK)
        *catalog = json_loadb((const char *)json.items, json.count, 0, NULL);
    vec_free(&json);
    return status == WICK_OK && !*catalog ? wick_fail_memory(err) : status;
}

static int check_process(const char *name, struct wick_error *err)
{
    struct live_request request;
    byte_vec answer = {0};
    int status = live_parse_source(name, "", &request, err);
    if (status == WICK_OK)
        status = live_ask(&(struct live_request){.pid = request.pid, .command = CONTROL_STATUS},
                          NULL, &answer, err);
    vec_free(&answer);
    if (status != WICK_OK)
        error_prefix(err, "%s", name);
    return status;
}

/* Tries --type on one window. */
static int check_type(const struct arguments *arguments, const char *kind, struct wick_error *err)
{
    const char *const type = arguments_text(arguments, &option_type);
    if (!type)
        return WICK_OK;
    source_vec windows = {0};
    struct wick_profile *profile = NULL;
    size_t index;
    int status =
        sources_add(&windows, arguments->operands[0], &(struct input_options){.kind = kind}, err);
    if (status == WICK_OK)
        status = source_read(windows.items[0].name, &profile, err);
    if (status == WICK_OK)
        status = wick_profile_find_sample_type(profile, type, &index, err);
    wick_profile_free(profile);
    sources_free(&windows);
    return status;
}

/* Windows are not added up for this. Workers inherit their totals. */
static int check_directories(struct viewer_data *data, const struct arguments *arguments,
                             const char *kind, struct wick_error *err)
{
    byte_vec timeline = {0};
    byte_vec profile = {0};
    int status = viewer_data_timeline(data, kind, NULL, &timeline, err);
    if (status == WICK_OK && timeline.items[0] != '{')
        status = viewer_data_profile(data, kind, NULL, &profile, err);
    if (status == WICK_OK && strcmp(kind, "profile") != 0) /* Else opening has checked it. */
        status = check_type(arguments, kind, err);
    vec_free(&timeline);
    vec_free(&profile);
    return status;
}

/* Reads what the page will first ask for, so that bad input shows in the terminal. */
static int check_inputs(struct view_site *site, const struct arguments *arguments,
                        const json_t *catalog, struct wick_error *err)
{
    const char *const *const inputs = (const char *const *)arguments->operands;
    const char *const kind = site->fixed_kind = json_string_value(json_object_get(catalog, "kind"));
    int status = WICK_OK;
    if (json_is_true(json_object_get(catalog, "isLive"))) {
        for (size_t i = 0; status == WICK_OK && i < arguments->n_operands; i++)
            status = live_is_source(inputs[i]) ? check_process(inputs[i], err) : WICK_OK;
    } else if (viewer_are_directories(inputs, arguments->n_operands)) {
        status = check_directories(site->data, arguments, kind, err);
    } else {
        status = viewer_data_profile(site->data, kind, NULL, &site->fixed_profile, err);
    }
    byte_vec base = {0};
    if (status == WICK_OK && json_is_true(json_object_get(catalog, "hasBase")))
        status = viewer_data_base(site->data, kind, &base, err);
    vec_free(&base);
    return status;
}

/* The browser gets a session of its own, so that Ctrl-C leaves it open. */
static void open_browser(char *url)
{
    char *const chosen = getenv("BROWSER");
    char *const program = chosen && *chosen ? chosen : (char[]){"xdg-open"};
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&streams, STDIN_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const int failure =
        posix_spawnp(NULL, program, &streams, &attributes, (char *[]){program, url, NULL}, environ);
    if (failure)
        cli_note("cannot run %s: %s; open the URL yourself", program, strerror(failure));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
}

static void announce(const struct arguments *arguments, const struct view_access *access)
{
    char url[sizeof "http://" + sizeof(struct listen_text) + sizeof access->root];
    snprintf(url, sizeof url, "http://%s%s", listen_format(&access->address).text, access->root);
    puts(url);
    fflush(stdout);
    if (isatty(STDERR_FILENO) && getenv("SSH_CONNECTION"))
        cli_note("to reach it from your own machine: ssh -L %d:%s HOST",
                 ntohs(access->address.v4.sin_port), listen_format(&access->address).text);
    if (isatty(STDERR_FILENO))
        cli_note("serving until Ctrl-C");
    if (arguments_flag(arguments, &option_open))
        open_browser(url);
}

static int serve(const struct arguments *arguments, struct viewer_data *data, uint16_t port)
{
    struct listen_address address = {.v4 = {.sin_family = AF_INET,
                                            .sin_port = htons(port),
                                            .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    struct view_site site = {.data = data};
    struct wick_error err;
    json_t *catalog = NULL;
    int listener = -1;
    int status = listen_open(&address, &listener, &err);
    if (status == WICK_OK)
        status = view_access_init(&site.access, &address, arguments_flag(arguments, &option_secret),
                                  &err);
    if (status == WICK_OK)
        status =
            read_catalog(data, &catalog, &err) ?: check_inputs(&site, arguments, catalog, &err);
    if (status == WICK_OK)
        status = page_write(NULL, &site.page, &err) ?: view_start(&site, listener, &err);
    if (status == WICK_OK) {
        announce(arguments, &site.access);
        view_serve();
    }
    json_decref(catalog);
    vec_free(&site.page);
    vec_free(&site.fixed_profile);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

static int view(const struct arguments *given)
{
    int64_t port = 0;
    if (!arguments_integer(given, &option_port, 0, UINT16_MAX, &port))
        return EXIT_USAGE;
    name_vec names = {0};
    struct arguments arguments = *given;
    struct viewer_data *data = NULL;
    int status = EXIT_FAILURE;
    if (spell_out_pids(given, &names)) {
        arguments.operands = names.items;
        status = viewer_data_open(&data, &arguments) ?: serve(&arguments, data, (uint16_t)port);
    } else {
        cli_note("out of memory");
    }
    viewer_data_free(data);
    vec_for_each (name, &names)
        free(*name);
    vec_free(&names);
    return status;
}

const struct command command_view = {
    .name = "view",
    .summary = "explore profiles in a browser",
    .operands = "[INPUT...]",
    .description =
        "Serves the flame graph viewer on 127.0.0.1, to you alone, and prints its URL. "
        "A directory gets a timeline, and shows new windows on reload. A process, which "
        "may be given by its bare pid, is captured anew on each load. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_port, &option_open, &option_secret,
                                                      &option_kind, &option_type, &option_focus,
                                                      &option_ignore, &option_hide,
                                                      &option_skip_allocators, &option_label_filter,
                                                      &option_since, &option_until, &option_base,
                                                      &option_normalize, &option_no_symbols, NULL},
    .examples =
        (const struct command_example[]){
            {"wick view --open", "the newest run, in your browser"},
            {"wick view /var/lib/wick --since 1d", "a day of windows on a timeline"},
            {"wick view 1234", "a running process"},
            {"wick view new.pb.gz --base old.pb.gz", "what changed"},
            {0},
        },
    .run = view,
};
