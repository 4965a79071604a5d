#include "probe/process/environment.h"

#include "probe/probe.h"
#include "probe/real.h"
#include "probe/stack/modules.h"

#include <elf.h>
#include <string.h>

#define LIBRARY "libwick.so"
#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "

/* A changed environment is built on the caller's stack. A larger one is passed on as it is. */
enum { MAX_VARIABLES = 1024, MAX_PRELOAD_BYTES = 4096 };

static char *first_preload; /* Where the kernel put it, so it is known to be writable. */
static uint64_t superseded_socket;
static char published[sizeof SETTINGS_VARIABLE + SETTINGS_TEXT_BYTES];

static const char *value_if_named(const char *variable, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(variable, name, length) == 0 && variable[length] == '=' ? variable + length + 1
                                                                           : NULL;
}

const char *environment_value(char *const *environment, const char *name)
{
    const char *last = NULL;
    for (; environment && *environment; environment++)
        last = value_if_named(*environment, name) ?: last;
    return last;
}

size_t environment_count(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

bool environment_carries_probe(const char *variable)
{
    return value_if_named(variable, PRELOAD) || value_if_named(variable, SETTINGS_VARIABLE);
}

/* With none of libc's searches, which a sanitizer cannot serve this early. */
static bool preloads_probe(char *const *environment)
{
    for (const char *at = environment_value(environment, PRELOAD); at && *at; at++)
        if (strncmp(at, LIBRARY, strlen(LIBRARY)) == 0)
            return true;
    return false;
}

enum environment_wish environment_take_settings(char **environment, struct settings *settings)
{
    const size_t count = environment_count(environment);
    const char *hidden =
        count >= 2 ? value_if_named(environment[count - 2], SETTINGS_HIDDEN_VARIABLE) : NULL;
    if (hidden) {
        /* Runtimes such as Go's find the auxiliary vector right after the environment's NULL. The
         * two words that become free make an entry of it that means nothing. */
        environment[count - 2] = NULL;
        environment[count - 1] = (char *)AT_IGNORE;
    }
    const char *text = environment_value(environment, SETTINGS_VARIABLE) ?: hidden;
    first_preload = (char *)environment_value(environment, PRELOAD);
    if (text && settings_parse(text, settings)) {
        struct settings newer; /* The last program may have judged more filters. */
        if (hidden && settings_parse(hidden, &newer) && newer.socket_id == settings->socket_id)
            *settings = newer;
        return ENVIRONMENT_JOIN;
    }
    if (text)
        return settings_parse_other_version(text, settings) ? ENVIRONMENT_OTHER_VERSION
                                                            : ENVIRONMENT_KEEP_OUT;
    return preloads_probe(environment) ? ENVIRONMENT_START : ENVIRONMENT_SILENT;
}

/* Returns 0 for text that holds no settings. */
static uint64_t socket_in(const char *text)
{
    struct settings settings;
    return text && settings_parse(text, &settings) ? settings.socket_id : 0;
}

void environment_supersede(char *const *environment)
{
    superseded_socket = socket_in(environment_value(environment, SETTINGS_VARIABLE));
}

static bool is_superseded(const char *text)
{
    return superseded_socket != 0 && socket_in(text) == superseded_socket;
}

static bool is_outdated(const char *text)
{
    struct settings settings;
    return settings_parse(text, &settings) && settings.socket_id == probe.settings.socket_id &&
           settings.n_filters < probe.settings.n_filters;
}

void environment_publish_before_main(const struct settings *settings)
{
    char *const value = mempcpy(published, SETTINGS_VARIABLE "=", sizeof SETTINGS_VARIABLE);
    if (settings)
        settings_format(settings, value);
}

bool environment_was_published(void)
{
    return published[0];
}

/* Not putenv: some programs look for the auxiliary vector behind the environment, so it comes too.
 */
static void publish(int argc, char **argv)
{
    char **const first = argv + argc + 1;
    const size_t count = environment_count(environ);
    const Elf64_auxv_t *vector = (const Elf64_auxv_t *)(first + count + 1);
    size_t n_entries = 0;
    if (environment_value(environ, SETTINGS_VARIABLE))
        return;
    while (environ == first && vector[n_entries].a_type != AT_NULL)
        n_entries++;

    const size_t size = (count + 2) * sizeof(char *) + (n_entries + 1) * sizeof *vector;
    const long mapped = raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw_failed(mapped))
        return;
    char **const grown = memcpy((void *)mapped, environ, count * sizeof *grown);
    grown[count] = published;
    memcpy(grown + count + 2, vector, n_entries * sizeof *vector);
    environ = grown;
}

/* libc's constructor sets `environ` after ours has run, so this is the first chance. It ends in a
 * tail call, and so leaves no frame. */
HOOK start_function __libc_start_main;
HOOK int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end)
{
    if (published[0] && !probe_is_confined())
        publish(argc, argv);
    return REAL(__libc_start_main)(main, argc, argv, init, fini, loader_fini, stack_end);
}

/* Finds an entry for any copy of libwick.so in a list of libraries, and gives its length. */
static const char *find_probe(const char *list, size_t *length)
{
    for (const char *entry = list; entry && *entry; entry += *length) {
        entry += strspn(entry, PRELOAD_SEPARATORS);
        *length = strcspn(entry, PRELOAD_SEPARATORS);
        if (memmem(entry, *length, LIBRARY, strlen(LIBRARY)))
            return entry;
    }
    return NULL;
}

bool environment_needs_nothing(char *const *environment)
{
    const char *settings = environment_value(environment, SETTINGS_VARIABLE);
    return settings && (*settings == '\0' || preloads_probe(environment));
}

void environment_withdraw_probe(void)
{
    size_t length;
    const char *entry = first_preload == environment_value(environ, PRELOAD)
                            ? find_probe(first_preload, &length)
                            : NULL;
    if (entry)
        memset(first_preload + (entry - first_preload), ':', length);
}

static bool can_preload(const char *path)
{
    /* The loader splits the variable at the first two, and expands the third. */
    return *path && !strchr(path, ' ') && !strchr(path, ':') && !strchr(path, '$');
}

static int pass_with_probe(char *const *environment, size_t count, const char *preload,
                           environment_user *use, const void *context)
{
    char settings[sizeof SETTINGS_HIDDEN_VARIABLE + SETTINGS_TEXT_BYTES];
    settings_format(&probe.settings, stpcpy(settings, SETTINGS_HIDDEN_VARIABLE "="));

    /* The loader skips a library that it has already, but a second copy would hook the first. */
    size_t length;
    const char *library = find_probe(preload, &length);
    if (!library)
        length = strlen(library = modules_probe_path());
    char libraries[sizeof PRELOAD + length + 1 + strlen(preload) + 1];
    stpcpy(stpcpy(mempcpy(stpcpy(libraries, PRELOAD "="), library, length), ":"), preload);

    char *changed[count + 3];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_superseded(value_if_named(environment[i], SETTINGS_VARIABLE)))
            changed[kept++] = environment[i];
    changed[kept] = settings;
    changed[kept + 1] = libraries;
    changed[kept + 2] = NULL;
    return use(changed, context);
}

static int pass_without_probe(char *const *environment, size_t count, const char *preload,
                              environment_user *use, const void *context)
{
    size_t length = 0;
    const char *entry = find_probe(preload, &length);
    if (!entry)
        return use(environment, context);

    const char *rest = entry + length + strspn(entry + length, PRELOAD_SEPARATORS);
    char libraries[sizeof PRELOAD + strlen(preload) + 1];
    stpcpy(mempcpy(stpcpy(libraries, PRELOAD "="), preload, (size_t)(entry - preload)), rest);

    char *changed[count + 1];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!value_if_named(environment[i], PRELOAD))
            changed[kept++] = environment[i];
    if (libraries[sizeof PRELOAD] != '\0')
        changed[kept++] = libraries;
    changed[kept] = NULL;
    return use(changed, context);
}

int environment_pass(char *const *environment, enum executable_kind kind, environment_user *use,
                     const void *context)
{
    const size_t count = environment_count(environment);
    const char *preload = environment_value(environment, PRELOAD) ?: "";
    const char *settings = environment_value(environment, SETTINGS_VARIABLE);
    size_t length;

    if (count > MAX_VARIABLES || strlen(preload) > MAX_PRELOAD_BYTES)
        return use(environment, context);
    if (environment_must_lack_probe(kind))
        return pass_without_probe(environment, count, preload, use, context);

    const bool opted_out = settings && *settings == '\0';
    /* An allocator in front of the probe would hide every allocation from it. */
    const bool carried = settings && !is_superseded(settings) && !is_outdated(settings) &&
                         find_probe(preload, &length) == preload;
    if (kind == EXECUTABLE_DYNAMIC && !opted_out && !carried &&
        (find_probe(preload, &length) || can_preload(modules_probe_path())))
        return pass_with_probe(environment, count, preload, use, context);
    return use(environment, context);
}
