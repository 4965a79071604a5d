#include "upload/series/profile_name.h"

#include "profile/kinds.h"
#include "profile/model.h"
#include "upload/sanitize.h"

#include <stdio.h>

/* A kind that is not here goes by its own name, in OTLP's period type too. heap and allocs share a
 * name, as in Go: their sample types differ. */
static const struct usual_name {
    const char *kind, *name;
    bool shares_types;
    const char *types[4]; /* Those that suggest the kind. */
} usual[] = {
    {"wall", "wall", false, {"wall"}},
    {"cpu", "process_cpu", false, {"cpu"}},
    {"heap", "memory", false, {"inuse_space", "inuse_objects", "space"}},
    {"allocs", "memory", false, {"alloc_space", "alloc_objects"}},
    {"peak", "memory_peak", true, {0}},
    {"mapped", "memory_mapped", true, {0}},
    {"resident", "memory_resident", true, {0}},
    {"highwater", "memory_highwater", true, {0}},
    {"mutex", "mutex", true, {"contentions", "delay"}},
    {"threads", "threads", false, {"threads"}},
    {"goroutine", "goroutine", false, {"goroutine", "goroutines"}},
};

static bool has_type(const struct wick_profile *profile, const char *name)
{
    vec_for_each (type, &profile->types)
        if (strcmp(type->type, name) == 0)
            return true;
    return strcmp(profile->texts[WICK_PROFILE_PERIOD_TYPE], name) == 0;
}

static struct profile_name name_by_kind(const char *kind)
{
    const struct profile_kind *const row = profile_kind_find(kind, strlen(kind));
    struct profile_name name = {.is_snapshot = !row || row->is_snapshot, .shares_types = true};
    bool is_taken = strcmp(kind, "space") == 0; /* The name that OTLP gives to heap. */
    for (const struct usual_name *each = usual; each < usual + ARRAY_COUNT(usual); each++) {
        if (strcmp(kind, each->kind) == 0) {
            snprintf(name.text, sizeof name.text, "%s", each->name);
            name.shares_types = each->shares_types;
            return name;
        }
        is_taken |= strcmp(kind, each->name) == 0;
    }
    const size_t used = is_taken ? (size_t)snprintf(name.text, sizeof name.text, "custom_") : 0;
    sanitize_identifier(name.text + used, sizeof name.text - used, kind);
    return name;
}

static struct profile_name name_by_types(const struct wick_profile *profile)
{
    for (size_t i = 0; i < ARRAY_COUNT(usual); i++)
        for (const char *const *type = usual[i].types; *type; type++)
            if (has_type(profile, *type))
                return name_by_kind(usual[i].kind);
    struct profile_name name = {.is_snapshot = profile->numbers[WICK_PROFILE_DURATION_NS] == 0};
    const char *const last =
        profile->types.count ? profile->types.items[profile->types.count - 1].type : "";
    sanitize_identifier(name.text, sizeof name.text, *last ? last : "samples");
    return name;
}

struct profile_name profile_name(const struct upload *upload)
{
    const bool has_kind = *upload->kind && strcmp(upload->kind, "profile") != 0;
    const char *const kind = has_type(upload->profile, "goroutine") ? "goroutine" : upload->kind;
    struct profile_name name = has_kind ? name_by_kind(kind) : name_by_types(upload->profile);
    name.is_snapshot |= has_type(upload->profile, "inuse_space"); /* As in Go's allocs. */
    return name;
}
