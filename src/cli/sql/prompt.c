#include "cli/sql/prompt.h"

#include "base/library.h"
#include "cli/command.h"
#include "cli/sql/failure.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

#define HELP                                                                     \
    "A statement ends with a semicolon. Ctrl-C interrupts it, or drops what is " \
    "typed.\n"                                                                   \
    "  .tables               the tables, with their arguments and columns\n"     \
    "  .mode table|csv|json  how to print rows\n"                                \
    "  .quit                 leave, as Ctrl-D does\n"                            \
    "For a start: SELECT * FROM wick_top('wick-profiles') LIMIT 10;\n"

static struct shell *prompting;

/* libedit, which gives editing and history where it is installed. */
static struct {
    char *(*read_line)(const char *prompt);
    int (*remember)(const char *line);
    int (**read_key)(FILE *stream);
    int *catches_signals;
} editor;

static void interrupt(int number)
{
    (void)number;
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it only sets two flags
    shell_interrupt(prompting);
}

/* Ctrl-C reads as the end of the line. */
static int read_byte(void)
{
    sigset_t interrupts, usual;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupts, &usual);
    while (!prompting->is_interrupted &&
           ppoll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, NULL, &usual) < 0 && errno == EINTR)
        continue;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    unsigned char byte;
    return prompting->is_interrupted ? '\n' : read(STDIN_FILENO, &byte, 1) == 1 ? byte : EOF;
}

static int read_character(FILE *stream)
{
    (void)stream;
    mbstate_t state = {0};
    for (int byte; (byte = read_byte()) != EOF;) {
        wchar_t character;
        const size_t size = mbrtowc(&character, &(char){(char)byte}, 1, &state);
        if (size == (size_t)-1)
            state = (mbstate_t){0};
        else if (size != (size_t)-2)
            return character;
    }
    return EOF;
}

static void load_editor(void)
{
    const struct library_function functions[] = {{"readline", &editor.read_line},
                                                 {"add_history", &editor.remember},
                                                 {"rl_getc_function", &editor.read_key},
                                                 {"rl_catch_signals", &editor.catches_signals}};
    if (isatty(STDOUT_FILENO) && setlocale(LC_CTYPE, "C.UTF-8") &&
        library_load((const char *[]){"libedit.so.2", "libedit.so.0", NULL}, "libedit2", functions,
                     ARRAY_COUNT(functions), NULL) == WICK_OK) {
        *editor.read_key = read_character;
        *editor.catches_signals = false; /* It would pass them on to the whole process group. */
    } else {
        editor.read_line = NULL;
    }
}

/* A line to free, without its line feed. NULL at the end of the input. */
static char *read_line(const char *prompt)
{
    if (editor.read_line) {
        char *const line = editor.read_line(prompt);
        if (line && *line && !prompting->is_interrupted)
            editor.remember(line);
        return line;
    }
    fputs(prompt, stderr);
    VEC(char) line = {0};
    int byte;
    while ((byte = read_byte()) != EOF && byte != '\n' && vec_push(&line, (char)byte))
        continue;
    if (prompting->is_interrupted)
        fputc('\n', stderr);
    if (byte != '\n' || !vec_push(&line, '\0'))
        vec_free(&line);
    return line.items;
}

/* Returns false if the user asks to leave. */
static bool run_dot_command(struct shell *shell, char *line)
{
    static const char *const formats[] = {
        [GRID_TABLE] = "table", [GRID_CSV] = "csv", [GRID_JSON] = "json"};
    const char *const name = strtok_r(line, " \t;", &line) ?: "";
    const char *const operand = strtok_r(NULL, " \t;", &line) ?: "";
    struct wick_error err;
    if (strcmp(name, ".quit") == 0 || strcmp(name, ".exit") == 0)
        return false;
    if (strcmp(name, ".help") == 0) {
        fputs(HELP, shell->out);
    } else if (strcmp(name, ".tables") == 0 || strcmp(name, ".schema") == 0) {
        if (shell_list_tables(shell, &err) != WICK_OK)
            cli_fail(&err);
    } else if (strcmp(name, ".mode") == 0) {
        size_t i = 0;
        while (i < ARRAY_COUNT(formats) && strcmp(operand, formats[i]) != 0)
            i++;
        if (i < ARRAY_COUNT(formats))
            shell->format = (enum grid_format)i;
        else
            cli_note(".mode takes table, csv or json");
    } else {
        cli_note("unknown command '%s'; .help lists them", name);
    }
    fflush(shell->out);
    return true;
}

static void run_statements(struct shell *shell, const char *text)
{
    struct shell_failure failure;
    shell->n_results = 0;
    if (shell_run(shell, text, &failure) != WICK_OK)
        sql_failure_print(&failure, text, NULL);
}

int sql_prompt(struct shell *shell)
{
    prompting = shell;
    load_editor();
    signal(SIGINT, interrupt);
    fputs("End a statement with a semicolon. Type .tables, .help or .quit.\n", stderr);

    VEC(char) text = {0};
    bool has_room = true;
    for (bool goes_on = true; goes_on && has_room;) {
        prompting->is_interrupted = false;
        char *const line = read_line(text.count > 0 ? " ...> " : "wick> ");
        if (!line) {
            fputc('\n', stderr);
            if (text.count > 0)
                run_statements(shell, text.items);
            break;
        }
        if (prompting->is_interrupted) {
            text.count = 0;
        } else if (text.count == 0 && line[strspn(line, " \t")] == '.') {
            goes_on = run_dot_command(shell, line);
        } else if ((has_room = vec_append(&text, line, strlen(line)) &&
                               vec_append(&text, "\n", sizeof "\n"))) {
            text.count--; /* The next line replaces the NUL. */
            if (shell_is_blank(text.items) || shell_is_complete(text.items)) {
                run_statements(shell, text.items);
                text.count = 0;
            }
        }
        free(line);
    }
    signal(SIGINT, SIG_DFL);
    vec_free(&text);
    if (!has_room)
        cli_note("out of memory");
    return has_room ? EXIT_SUCCESS : EXIT_FAILURE;
}
