#include "base/debug_package.h"

#include "base/text.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 128 };

/* A package may list in /lib what is really in /usr/lib. */
static const char *without_usr(const char *path)
{
    return text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool lists(const char *list, const char *path)
{
    FILE *const file = fopen(list, "re");
    char *line = NULL;
    size_t room = 0;
    bool is_listed = false;
    while (file && !is_listed && getline(&line, &room, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        is_listed = strcmp(without_usr(line), without_usr(path)) == 0;
    }
    free(line);
    if (file)
        fclose(file);
    return is_listed;
}

/* Leaves `name` alone if there is none. */
static void find_package(const char *path, char name[MAX_NAME_BYTES])
{
    glob_t found = {0};
    glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !*name; i++) {
        const char *file = basename(found.gl_pathv[i]);
        const char *end = strchr(file, ':') ?: strrchr(file, '.');
        if (lists(found.gl_pathv[i], path))
            snprintf(name, MAX_NAME_BYTES, "%.*s", (int)(end - file), file);
    }
    globfree(&found);
}

struct debug_advice debug_package_advise(const char *path)
{
    static const char *const or_server = "or set DEBUGINFOD_URLS to your distribution's server";
    const bool is_packaged = text_starts_with(path, "/usr/") || text_starts_with(path, "/lib") ||
                             text_starts_with(path, "/bin/") || text_starts_with(path, "/sbin/");
    struct debug_advice advice = {"Do not strip it, or put its debug file in WICK_DEBUG_DIRS."};
    char name[MAX_NAME_BYTES] = "";
    if (is_packaged)
        find_package(path, name);
    if (*name)
        snprintf(advice.text, sizeof advice.text, "Install %s-dbg%s, %s.", name,
                 strcmp(name, "libc6") == 0 ? "" : "sym", or_server);
    else if (is_packaged && access("/var/lib/rpm", F_OK) == 0)
        snprintf(advice.text, sizeof advice.text, "Install its -debuginfo package, %s.", or_server);
    return advice;
}
