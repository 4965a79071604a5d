#include "selection/builds.h"

#include "base/error.h"
#include "profile/model.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

static const char hex_digits[] = "0123456789abcdef";

struct renaming {
    struct wick_profile *profile;
    const struct wick_profile *other;
    const char *program; /* What the main executable's functions with no symbol are called. */
    const struct interner *rebuilt; /* Base names. */
    size_t n_joined;
};

size_t builds_lasting_size(const char *name)
{
    enum { HASH_DIGITS = 16 };
    static const char clone[] = ".@(constprop|isra|part|lto_priv|llvm|__uniq).[0-9]*";
    for (const char *at = name; (at = strpbrk(at, ". :")); at++) {
        const bool is_hash =
            strncmp(at, "::h", 3) == 0 && strspn(at + 3, hex_digits) == HASH_DIGITS;
        if (at > name && (is_hash || strncmp(at, " [clone .", 9) == 0 ||
                          (*at == '.' && fnmatch(clone, at, FNM_EXTMATCH) == 0)))
            return (size_t)(at - name);
    }
    return strlen(name);
}

static bool has_module(const struct wick_profile *profile, const char *file)
{
    vec_for_each (mapping, &profile->mappings)
        if (strcmp(basename(mapping->filename), file) == 0)
            return true;
    return false;
}

static void rename_function(struct renaming *renaming, wick_id function, wick_id mapping)
{
    struct wick_profile *const profile = renaming->profile;
    const char **const name = &profile->functions.items[function - 1].name;
    const char *const file = basename(profile->mappings.items[mapping - 1].filename);
    if (function_is_address(*name, file)) {
        if (mapping != 1 && !has_module(renaming->other, file))
            return;
        char joined[NAME_MAX + sizeof "[]"];
        snprintf(joined, sizeof joined, "[%s]", mapping == 1 ? renaming->program : file);
        *name = profile_intern(profile, joined);
        renaming->n_joined++;
        return;
    }
    const uint32_t number = interner_add(&profile->strings, *name, builds_lasting_size(*name));
    if (profile_allocated(profile, number != INTERNER_NONE))
        *name = interner_text(&profile->strings, number);
}

static bool list_rebuilt(struct interner *files, const struct wick_profile *profile,
                         const struct wick_profile *other)
{
    vec_for_each (mapping, &profile->mappings) {
        const char *const id = mapping->build_id;
        if (*id && interner_find(&other->strings, id, strlen(id)) == INTERNER_NONE &&
            interner_add_text(files, basename(mapping->filename)) == INTERNER_NONE)
            return false;
    }
    return true;
}

static bool is_rebuilt(const struct renaming *renaming, wick_id mapping)
{
    const char *const file = basename(renaming->profile->mappings.items[mapping - 1].filename);
    return interner_find(renaming->rebuilt, file, strlen(file)) != INTERNER_NONE;
}

static int rename_functions(struct renaming *renaming, struct wick_error *err)
{
    struct wick_profile *const profile = renaming->profile;
    bool *const is_done = calloc(profile->functions.count + 1, sizeof *is_done);
    if (!is_done)
        return wick_fail_memory(err);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (size_t j = 0; location.mapping && j < location.n_lines; j++) {
            const wick_id function = location.lines[j].function;
            if (is_done[function] || !is_rebuilt(renaming, location.mapping))
                continue;
            rename_function(renaming, function, location.mapping);
            is_done[function] = true;
        }
    }
    free(is_done);
    hash_index_free(&profile->function_index); /* It goes by the old names, and rebuilds itself. */
    profile->function_index = (struct hash_index){0};
    return profile_is_sound(profile) ? WICK_OK : wick_fail_memory(err);
}

int builds_reconcile(struct wick_profile *profile, struct wick_profile *base, size_t *n_joined,
                     struct wick_error *err)
{
    *n_joined = 0;
    if (profile->mappings.count == 0 || base->mappings.count == 0)
        return WICK_OK;
    const char *const program = basename(profile->mappings.items[0].filename);
    struct interner rebuilt = {0};
    struct renaming ours = {profile, base, program, &rebuilt, 0};
    struct renaming theirs = {base, profile, program, &rebuilt, 0};
    const int status =
        list_rebuilt(&rebuilt, profile, base) && list_rebuilt(&rebuilt, base, profile)
            ? rename_functions(&ours, err) ?: rename_functions(&theirs, err)
            : wick_fail_memory(err);
    interner_free(&rebuilt);
    *n_joined = ours.n_joined + theirs.n_joined;
    return status;
}
