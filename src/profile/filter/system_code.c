#include "profile/filter/system_code.h"

#include "base/error.h"
#include "base/text.h"
#include "profile/remove.h"
#include "profile/validate.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

/* Shared libraries right in these folders are the system's. A package's own folder, such as
 * /usr/lib/postgresql, holds a program. */
#define SYSTEM_FOLDERS "?(/usr)/lib?(32|64)/?(+([a-z0-9_])-linux-+([a-z])/)?(gconv/)"

/* The base names of runtimes and allocators, wherever they are. */
static const char *const system_modules[] = {
    "lib@(c|m|mvec|dl|rt|pthread|std)?(-+([0-9a-f.])).so*([0-9.])",
    "lib@(stdc++|c++|c++abi|gcc_s|gomp|wick|jemalloc|mimalloc|tcmalloc*([a-z_])).so*([0-9.])",
    "ld-@(linux|musl|2.)*.so*([0-9.])",
    "?(linux-)vdso*",
    "[[]@(vdso|vsyscall|kernel)*",
    "@(python?([23]*([0-9.dmt]))|libpython[23]*.so*)",
    "@(node|nodejs|libnode.so*)",
    NULL};

/* Parts of a path. One that starts with ^ must begin it. */
static const char *const system_sources[] = {
    "^/usr/include/", "^/usr/lib/gcc/", "^/usr/lib/llvm", "^../sysdeps/", "/include/c++/",
    "/sysroot/usr/include/", "/libstdc++-v3/",
    /* Rust */
    "^/rustc/", "^/rust/deps/", "^/usr/src/rustc-", "/lib/rustlib/", "/.cargo/registry/",
    "^library/core/", "^library/alloc/", "^library/std/",
    /* Go */
    "^/usr/local/go/src/", "^/usr/lib/go", "^/usr/share/go-",
    /* Python, also for its extension modules */
    "/lib/python3.", "/lib64/python3.", "/site-packages/", "/dist-packages/", "^<frozen ", NULL};

static const char *const system_scopes[] = {
    "std::",        "__gnu_cxx::",     "__gnu_debug::",    "__cxxabiv1::",
    "operator new", "operator delete", "__cxa_",           "__libc_",
    "__gthread_",   "_Unwind_",        "__rust",           "__rdl_",
    "runtime.",     "Builtin:",        "BytecodeHandler:", NULL};

/* Parts of the names in V8's perf map, which end in the script's path. */
static const char *const script_names[] = {" node:", "/node_modules/", NULL};

/* A C++ program may well have namespaces of these names. */
static const char *const rust_scopes[] = {"std::", "core::", "alloc::", "hashbrown::", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* Resolves "." and ".." by the text alone, since the file may be another machine's. */
static void normalize(const char *path, char normal[static PATH_MAX])
{
    char *const start = normal + (*path == '/');
    char *end = start, *floor = start; /* Past any ".." that it begins with. */
    *normal = '/';
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        const bool goes_up = size == 2 && path[0] == '.' && path[1] == '.';
        if (goes_up && end > floor) {
            for (end--; end > floor && end[-1] != '/';)
                end--;
        } else if (!(size == 1 && *path == '.') && !(goes_up && start > normal) &&
                   size + 2 < (size_t)(normal + PATH_MAX - end)) {
            end = mempcpy(end, path, size);
            *end++ = '/';
            floor = goes_up ? end : floor;
        }
    }
    *end = '\0';
}

static bool is_system_source(const char *path)
{
    char normal[PATH_MAX];
    normalize(path, normal);
    for (const char *const *part = system_sources; *part; part++)
        if (**part == '^' ? text_starts_with(normal, *part + 1) : strstr(normal, *part) != NULL)
            return true;
    return false;
}

static bool is_system_module(const char *path)
{
    if (!*path)
        return false;
    const char *const file = basename(path);
    for (const char *const *pattern = system_modules; *pattern; pattern++)
        if (fnmatch(*pattern, file, FNM_EXTMATCH) == 0)
            return true;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(file - path), path);
    return (fnmatch("*.so?(.*)", file, FNM_EXTMATCH) == 0 &&
            fnmatch(SYSTEM_FOLDERS, folder, FNM_EXTMATCH) == 0) ||
           is_system_source(path);
}

/* Where the name proper starts, after any return type. `has_parameters` says that a list follows.
 */
static const char *find_scope(const char *name, bool *has_parameters)
{
    const char *scope = name;
    size_t depth = 0;
    *has_parameters = false;
    for (const char *at = name; *at; at++) {
        const bool begins_word = at == scope || at[-1] == ':';
        if (depth == 0 && ((begins_word && text_starts_with(at, "operator")) ||
                           (*at == '(' && !begins_word && !text_starts_with(scope, "decltype")))) {
            *has_parameters = true;
            break;
        }
        if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at) && depth > 0)
            depth--;
        else if (*at == ' ' && depth == 0)
            scope = at + 1;
    }
    return scope;
}

/* "<TYPE as TRAIT>::f" is the program's if either is. A type with no path is built in or generic.
 */
static bool is_system_impl(const char *name)
{
    const char *type = name + 1, *trait = NULL;
    size_t depth = 1;
    for (const char *at = type; *at && depth > 0 && !trait; at++) {
        depth += *at == '<';
        depth -= *at == '>' && at[-1] != '-';
        trait = depth == 1 && text_starts_with(at, " as ") ? at + strlen(" as ") : NULL;
    }
    type += strspn(type, "&*");
    for (const char *const *word = (const char *const[]){"mut ", "const ", "dyn ", NULL}; *word;
         word++)
        type += text_starts_with(type, *word) ? strlen(*word) : 0;
    const bool has_path = type[strcspn(type, ":<[( >")] == ':';
    return (!has_path || starts_with_any(type, rust_scopes)) &&
           (!trait || starts_with_any(trait, rust_scopes));
}

static bool is_system_name(const char *name, const char *source)
{
    bool has_parameters;
    const char *const scope = find_scope(name, &has_parameters);
    const char *const ending = strrchr(source, '.');
    if (ending && strcmp(ending, ".py") == 0)
        return false; /* Its path has decided. */
    for (const char *const *part = script_names; *part; part++)
        if (strstr(name, *part))
            return true;
    if (*name == '<')
        return strstr(name, ">::") && is_system_impl(name);
    return starts_with_any(scope, system_scopes) || strcmp(name, "_start") == 0 ||
           strcmp(name, "[kernel]") == 0 || strstr(name, "@plt") ||
           (!has_parameters && (!ending || strcmp(ending, ".rs") == 0) &&
            starts_with_any(name, rust_scopes));
}

bool code_is_system(const char *module, const char *source, const char *function)
{
    return is_system_name(function, source) || is_system_source(source) || is_system_module(module);
}

bool line_is_system(const struct wick_profile *profile, const struct wick_location *location,
                    size_t line)
{
    const struct wick_function *function =
        line < location->n_lines ? &profile->functions.items[location->lines[line].function - 1]
                                 : &(struct wick_function){.name = "", .filename = ""};
    return code_is_system(
        location->mapping ? profile->mappings.items[location->mapping - 1].filename : "",
        function->filename, function->name);
}

struct removal {
    bool *is_gone; /* By location id. */
    wick_id stand_in;
};

static bool remove_from_stack(struct wick_sample *sample, wick_id *stack, void *context)
{
    const struct removal *removal = context;
    size_t kept = 0;
    for (size_t i = 0; i < sample->n_locations; i++)
        if (!removal->is_gone[stack[i]])
            stack[kept++] = stack[i];
    if (kept == 0 && sample->n_locations > 0)
        stack[kept++] = removal->stand_in;
    sample->n_locations = kept;
    return true;
}

int system_code_remove(struct wick_profile *profile, struct wick_error *err)
{
    struct removal removal = {.stand_in = wick_profile_add_frame(profile, SYSTEM_FRAME)};
    const int status = validate_built(profile, err);
    if (status != WICK_OK)
        return status;
    const size_t n_locations = profile->locations.count, n_functions = profile->functions.count;
    /* By id, each judged once: the locations, then the functions, then the mappings. */
    removal.is_gone = calloc(n_locations + n_functions + profile->mappings.count + 3, sizeof(bool));
    if (!removal.is_gone)
        return wick_fail_memory(err);
    bool *const functions = removal.is_gone + n_locations + 1;
    bool *const mappings = functions + n_functions + 1;
    for (size_t i = 0; i < n_functions; i++)
        functions[i + 1] = code_is_system("", profile->functions.items[i].filename,
                                          profile->functions.items[i].name);
    for (size_t i = 0; i < profile->mappings.count; i++)
        mappings[i + 1] = code_is_system(profile->mappings.items[i].filename, "", "");

    for (size_t i = 0; i < n_locations; i++) {
        struct profile_location *const location = &profile->locations.items[i];
        struct wick_line *const lines = profile->lines.items + location->lines.first;
        uint32_t kept = 0;
        for (size_t at = 0; at < location->lines.count; at++)
            if (!functions[lines[at].function])
                lines[kept++] = lines[at];
        removal.is_gone[i + 1] =
            mappings[location->mapping] || (kept == 0 && location->lines.count > 0);
        location->lines.count = kept ?: location->lines.count;
    }
    remove_samples(profile, remove_from_stack, &removal);
    profile_drop_indexes(profile);
    free(removal.is_gone);
    return WICK_OK;
}
