/* exporter.c: Instana's AutoProfile. A profile is always one request: two halves of a heap
 * snapshot would read as two smaller heaps. */
#include "base/clock.h"
#include "base/error.h"
#include "base/hash_index.h"
#include "profile/kinds.h"
#include "upload/instana/agent.h"
#include "upload/instana/tree.h"
#include "upload/sample_types.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MS_PER_SECOND = 1000, MAX_HEADER = 512 };

static const struct category {
    const char *kind;
    const char *name, *type, *unit;
} categories[] = {
    {"cpu", "cpu", "cpu-usage", "millisecond"},
    {"heap", "memory", "memory-allocations", "byte"},
    {"block", "time", "blocking-calls", "millisecond"},
};

static const struct category *find_category(const char *kind)
{
    for (size_t i = 0; i < ARRAY_COUNT(categories); i++)
        if (strcmp(categories[i].kind, kind) == 0)
            return &categories[i];
    return NULL;
}

static bool instana_takes(const char *kind)
{
    return find_category(kind) != NULL;
}

/* All that comes before the roots. It holds no text from the profile. */
static bool write_header(const struct upload *upload, const struct category *category,
                         bool has_amount, byte_vec *out)
{
    const int64_t start_ms =
        wick_profile_get_number(upload->profile, WICK_PROFILE_TIME_NS) / NS_PER_MS;
    const int64_t duration_ms =
        MAX(0, wick_profile_get_number(upload->profile, WICK_PROFILE_DURATION_NS) / NS_PER_MS);
    const int64_t end_s = (start_ms + duration_ms) / MS_PER_SECOND;
    const int64_t span_s = MAX(1, (duration_ms + MS_PER_SECOND / 2) / MS_PER_SECOND);

    char id[2 * sizeof upload->id + 1], text[MAX_HEADER];
    for (size_t i = 0; i < sizeof upload->id; i++)
        snprintf(id + 2 * i, sizeof id - 2 * i, "%02x", upload->id[i]);
    const uint32_t id_end = (uint32_t)hash_bytes(upload->id, sizeof upload->id);
    const int size = snprintf(
        text, sizeof text,
        "{\"id\":\"%s%08" PRIx32 "\",\"runtime\":\"golang\",\"category\":\"%s\",\"type\":\"%s\","
        "\"unit\":\"%s\",\"duration\":%" PRId64 ",\"timespan\":%" PRId64 ",\"timestamp\":%" PRId64
        ",\"roots\":",
        id, id_end, category->name, category->type, has_amount ? category->unit : "sample",
        profile_kind_find(upload->kind, strlen(upload->kind))->is_snapshot ? 0 : duration_ms,
        span_s * MS_PER_SECOND, end_s * MS_PER_SECOND);
    return vec_append(out, text, (size_t)size);
}

static int write_profile(const struct upload *upload, const struct category *category,
                         const struct wick_profile *profile, byte_vec *out, struct wick_error *err)
{
    struct wick_value_type last = {"", ""};
    wick_profile_get_sample_type(profile,
                                 wick_profile_count(profile, WICK_PROFILE_SAMPLE_TYPES) - 1, &last);
    if (!write_header(upload, category, strcmp(last.unit, "count") != 0, out))
        return wick_fail_memory(err);
    const int status = instana_tree_write(profile, INSTANA_MAX_PROFILE - MAX_HEADER, out, err);
    if (status != WICK_OK)
        return status;
    return vec_push(out, '}') ? WICK_OK : wick_fail_memory(err);
}

static int instana_encode(void *state, const struct upload *upload, upload_parts *parts,
                          struct wick_error *err)
{
    (void)state;
    const struct category *const category = find_category(upload->kind);
    if (!category)
        return wick_fail(err, WICK_ERR_ARGUMENT, "Instana takes no %s profiles", upload->kind);
    struct wick_profile *profile;
    int status = sample_types_extract(upload->profile, upload->kind, &profile, err);
    if (status == WICK_OK && wick_profile_count(profile, WICK_PROFILE_SAMPLES) > 0)
        status =
            vec_push(parts, (byte_vec){0})
                ? write_profile(upload, category, profile, &parts->items[parts->count - 1], err)
                : wick_fail_memory(err);
    wick_profile_free(profile);
    return status;
}

const struct exporter exporter_instana = {
    .name = "instana",
    .state_size = sizeof(struct instana_agent),
    .open = instana_agent_open,
    .takes = instana_takes,
    .encode = instana_encode,
    .send = instana_agent_send,
};
