#include "probe/environment.h"

#include "probe/modules.h"
#include "probe/probe.h"

#include <elf.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "

/* A changed environment is built on the caller's stack. A larger one is passed on as it is. */
enum { MAX_VARIABLES = 1024, MAX_PRELOAD_BYTES = 4096 };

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

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

bool environment_take_settings(char **environment, struct settings *settings)
{
    const size_t count = count_variables(environment);
    const char *hidden =
        count >= 2 ? value_if_named(environment[count - 2], SETTINGS_HIDDEN_VARIABLE) : NULL;
    if (hidden) {
        /* Runtimes such as Go's find the auxiliary vector right after the environment's NULL. The
         * two words that become free make an entry of it that means nothing. */
        environment[count - 2] = NULL;
        environment[count - 1] = (char *)AT_IGNORE;
    }
    const char *text = environment_value(environment, SETTINGS_VARIABLE) ?: hidden;
    return text && settings_parse(text, settings);
}

/* Finds an entry for any copy of libwick.so in a list of libraries, and gives its length. */
static const char *find_probe(const char *list, size_t *length)
{
    static const char name[] = "libwick.so";
    for (const char *entry = list; entry && *entry; entry += *length) {
        entry += strspn(entry, PRELOAD_SEPARATORS);
        *length = strcspn(entry, PRELOAD_SEPARATORS);
        if (memmem(entry, *length, name, sizeof name - 1))
            return entry;
    }
    return NULL;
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
    for (size_t i = 0; i < count; i++)
        changed[i] = environment[i];
    changed[count] = settings;
    changed[count + 1] = libraries;
    changed[count + 2] = NULL;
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
    const size_t count = count_variables(environment);
    const char *preload = environment_value(environment, PRELOAD) ?: "";
    const char *settings = environment_value(environment, SETTINGS_VARIABLE);
    size_t length;

    if (count > MAX_VARIABLES || strlen(preload) > MAX_PRELOAD_BYTES)
        return use(environment, context);
    if (kind == EXECUTABLE_FOREIGN || kind == EXECUTABLE_PROBE_UNREADABLE)
        return pass_without_probe(environment, count, preload, use, context);

    const bool opted_out = settings && *settings == '\0';
    /* An allocator in front of the probe would hide every allocation from it. */
    const bool carried = settings && find_probe(preload, &length) == preload;
    if (kind == EXECUTABLE_DYNAMIC && !opted_out && !carried && *modules_probe_path())
        return pass_with_probe(environment, count, preload, use, context);
    return use(environment, context);
}
