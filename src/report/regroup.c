#include "report/regroup.h"

#include "base/error.h"
#include "profile/model.h"
#include "profile/validate.h"
#include "report/labels.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <wick/profile_edit.h>

/* Gives a name to free, or NULL if memory ran out. */
typedef char *frame_namer(const struct wick_function *function, int64_t line, const char *binary);

/* A frame with no line already goes by its binary. */
static int regroup(struct wick_profile *profile, frame_namer *name_frame, struct wick_error *err)
{
    /* Its pattern is for the old names. One that cannot be used is the report's to tell of. */
    if (wick_profile_apply_drop_frames(profile, err) == WICK_ERR_MEMORY)
        return WICK_ERR_MEMORY;
    vec_for_each (location, &profile->locations) {
        const char *binary =
            location->mapping ? profile->mappings.items[location->mapping - 1].filename : "";
        for (uint32_t i = 0; i < location->lines.count; i++) {
            struct wick_line *const line = &profile->lines.items[location->lines.first + i];
            struct wick_function function = profile->functions.items[line->function - 1];
            char *const name = name_frame(&function, line->line, basename(binary));
            if (!name)
                return wick_fail_memory(err);
            function.name = name;
            line->function = wick_profile_add_function(profile, &function) ?: line->function;
            free(name);
        }
    }
    profile_drop_indexes(profile);
    return validate_built(profile, err);
}

static char *name_line(const struct wick_function *function, int64_t line, const char *binary)
{
    (void)binary;
    char *name;
    if (!*function->filename || line == 0)
        return strdup(function->name);
    return asprintf(&name, "%s  %s:%" PRId64, function->name, basename(function->filename), line) <
                   0
               ? NULL
               : name;
}

static char *name_binary(const struct wick_function *function, int64_t line, const char *binary)
{
    (void)line;
    if (*binary || function->name[0] == '[')
        return strdup(*binary ? binary : function->name);
    return strdup(fnmatch("@(*.py|<*>)", function->filename, FNM_EXTMATCH) == 0 ? "[Python]"
                                                                                : NO_LABEL);
}

int regroup_by_line(struct wick_profile *profile, struct wick_error *err)
{
    return regroup(profile, name_line, err);
}

int regroup_by_binary(struct wick_profile *profile, struct wick_error *err)
{
    return regroup(profile, name_binary, err);
}
