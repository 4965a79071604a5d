#include "upload/series/profile_name.h"

#include "profile/model.h"
#include "upload/sanitize.h"

#include <stdio.h>

/* heap and allocs share a name, as in Go: their sample types differ. */
static const struct {
    const char *kind;
    struct profile_name name;
    const char *types[4]; /* Those that suggest the kind. */
} known[] = {
    {"wall", {"wall", false, false}, {"wall"}},
    {"cpu", {"process_cpu", false, false}, {"cpu"}},
    {"heap", {"memory", true, false}, {"inuse_space", "inuse_objects", "space"}},
    {"allocs", {"memory", false, false}, {"alloc_space", "alloc_objects"}},
    {"peak", {"memory_peak", true, true}, {0}},
    {"mapped", {"memory_mapped", true, true}, {0}},
    {"mutex", {"mutex", false, true}, {"contentions", "delay"}},
    {"block", {"block", false, true}, {0}},
    {"threads", {"threads", true, false}, {"threads"}},
    {"goroutine", {"goroutine", true, false}, {"goroutine", "goroutines"}},
    {"spans", {"spans", false, true}, {0}},
};

static bool has_type(const struct wick_profile *profile, const char *name)
{
    vec_for_each (type, &profile->types)
        if (strcmp(type->type, name) == 0)
            return true;
    return strcmp(profile->texts[WICK_PROFILE_PERIOD_TYPE], name) == 0;
}

static struct profile_name name_by_types(const struct wick_profile *profile)
{
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        for (const char *const *type = known[i].types; *type; type++)
            if (has_type(profile, *type))
                return known[i].name;
    struct profile_name name = {.is_snapshot = profile->numbers[WICK_PROFILE_DURATION_NS] == 0};
    const char *const last =
        profile->types.count ? profile->types.items[profile->types.count - 1].type : "";
    sanitize_identifier(name.text, sizeof name.text, *last ? last : "samples");
    return name;
}

static struct profile_name name_by_kind(const char *kind)
{
    bool is_taken = strcmp(kind, "space") == 0; /* The name that OTLP gives to heap. */
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        if (strcmp(kind, known[i].kind) == 0)
            return known[i].name;
        is_taken |= strcmp(kind, known[i].name.text) == 0;
    }
    struct profile_name name = {.is_snapshot = true, .shares_types = true};
    const size_t used = is_taken ? (size_t)snprintf(name.text, sizeof name.text, "custom_") : 0;
    sanitize_identifier(name.text + used, sizeof name.text - used, kind);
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
