#include "upload/series/series.h"

#include "base/clock.h"
#include "base/error.h"
#include "profile/bookkeeping.h"
#include "store/log.h"
#include "upload/sanitize.h"

#include <ctype.h>
#include <strings.h>

#define HOUR_NS (3600 * NS_PER_SECOND)
#define DIGITS "0123456789"

enum { MAX_KINDS = 512 };

struct key {
    char text[SERIES_MAX_KEY_BYTES + 1];
};

static void quota_free(struct quota *quota)
{
    vec_for_each (members, &quota->members)
        interner_free(members);
    vec_free(&quota->members);
    interner_free(&quota->groups);
}

/* Gives INTERNER_NONE for a string that is new to a full table. */
static bool admit(struct interner *table, size_t limit, const void *bytes, size_t size,
                  uint32_t *number)
{
    const bool is_full = table->entries.count >= limit;
    *number = is_full ? interner_find(table, bytes, size) : interner_add(table, bytes, size);
    return is_full || *number != INTERNER_NONE;
}

static bool admit_group(struct quota *quota, size_t limit, const char *name, uint32_t *number)
{
    return vec_reserve(&quota->members, 1) &&
           admit(&quota->groups, limit, name, strlen(name), number) &&
           (*number != quota->members.count || vec_push(&quota->members, (struct interner){0}));
}

/* Profilers spell one key as "thread id", "thread.id" and "Thread_ID". */
static struct key plain_key(const char *key)
{
    struct key plain;
    sanitize_identifier(plain.text, sizeof plain.text, key);
    return plain;
}

static bool is_among(const struct key *key, const char *const *names)
{
    while (*names && strcasecmp(key->text, *names) != 0)
        names++;
    return *names != NULL;
}

static const char *const identities[] = {"pid",        "tid",         "thread_id",    "threadid",
                                         "process_id", "process_pid", "goroutine_id", NULL};
static const char *const thread_names[] = {"thread", "thread_name", "threadname", NULL};
static const char *const process_names[] = {"process", "process_name", "comm", NULL};
static const char *const host_names[] = {"host", "hostname", "host_name", "instance", NULL};
static const char *const service_names[] = {"service_name", NULL};

static struct key spell_key(enum series_style style, const char *key)
{
    if (style == SERIES_PROMETHEUS || strncmp(key, "__", 2) == 0)
        return plain_key(key);
    if (strcmp(key, "thread") == 0)
        return (struct key){"thread.name"};
    if (strcmp(key, "process") == 0)
        return (struct key){"process.executable.name"};
    struct key spelled;
    sanitize_text(spelled.text, sizeof spelled.text, key);
    return spelled;
}

void series_hide_numbers(char *name, bool keeps_versions)
{
    char *out = name;
    unsigned char before = 0;
    for (const char *at = name; *at;) {
        const size_t digits = strspn(at, DIGITS);
        const bool is_version = keeps_versions && digits <= 2 && (isalnum(before) || before == '.');
        before = (unsigned char)*at;
        if (digits == 0 || is_version) {
            *out++ = *at++;
        } else {
            *out++ = '*';
            at += digits;
        }
    }
    *out = '\0';
}

static bool is_id(const char *text, size_t digits)
{
    return strspn(text, DIGITS "abcdefABCDEF") == digits && !text[digits];
}

bool series_is_link(const struct wick_label *label)
{
    return (strcmp(label->key, "trace_id") == 0 && is_id(label->text, TRACE_ID_DIGITS)) ||
           (strcmp(label->key, "span_id") == 0 && is_id(label->text, SPAN_ID_DIGITS));
}

static const char *keep_text(struct series *series, const char *text)
{
    char clipped[SERIES_MAX_VALUE_BYTES + 1];
    const uint32_t number =
        interner_add_text(&series->texts, sanitize_text(clipped, sizeof clipped, text));
    return number == INTERNER_NONE ? NULL : interner_text(&series->texts, number);
}

static size_t find_fixed(const struct series *series, const struct key *plain)
{
    size_t i = 0;
    while (i < series->n_fixed && strcmp(plain_key(series->fixed[i].key).text, plain->text) != 0)
        i++;
    return i;
}

static int fix_label(struct series *series, const struct upload_label *label,
                     struct wick_error *err)
{
    const struct key key = spell_key(series->style, label->key), plain = plain_key(key.text);
    if (is_among(&plain, service_names))
        return wick_fail(err, WICK_ERR_ARGUMENT, "the label %s is set by --service", plain.text);
    if (strlen(label->value) > SERIES_MAX_VALUE_BYTES)
        return wick_fail(err, WICK_ERR_LIMIT, "the value of the label %s is longer than %d bytes",
                         plain.text, SERIES_MAX_VALUE_BYTES);
    if (!*label->value)
        return WICK_OK;
    const size_t place = find_fixed(series, &plain);
    if (place == SERIES_MAX_LABELS)
        return wick_fail(err, WICK_ERR_LIMIT, "--label may be given for at most %d keys",
                         SERIES_MAX_LABELS);
    const struct upload_label kept = {keep_text(series, key.text), keep_text(series, label->value)};
    if (!kept.key || !kept.value)
        return wick_fail_memory(err);
    series->fixed[place] = kept;
    series->n_fixed += place == series->n_fixed;
    return WICK_OK;
}

static int fix_labels(struct series *series, const char *service, const struct upload_label *labels,
                      size_t n_labels, struct wick_error *err)
{
    interner_free(&series->texts);
    series->n_fixed = 0;
    series->service = keep_text(series, service && *service ? service : "unknown_service");
    int status = series->service ? WICK_OK : wick_fail_memory(err);
    for (size_t i = 0; i < n_labels && status == WICK_OK; i++)
        status = fix_label(series, &labels[i], err);
    return status;
}

int series_check(enum series_style style, const struct destination *destination,
                 struct wick_error *err)
{
    struct series series = {.style = style};
    const int status =
        fix_labels(&series, destination->service, destination->labels, destination->n_labels, err);
    series_free(&series);
    return status;
}

int series_begin(struct series *series, const struct upload *upload, struct wick_error *err)
{
    const int64_t hour = wick_profile_get_number(upload->profile, WICK_PROFILE_TIME_NS) / HOUR_NS;
    /* Around the turn of an hour, snapshots are already in the new one and windows are not. */
    if (hour > series->hour || hour < series->hour - 1) {
        quota_free(&series->values);
        quota_free(&series->sets);
        series->hour = hour;
        series->has_left_out = false;
    }
    series->kind = upload->kind;
    const int status = fix_labels(series, upload->service, upload->labels, upload->n_labels, err);

    /* Machines start their windows together, and Pyroscope may keep only one of the profiles that
     * have the same labels and time. */
    bool needs_host = upload->host && series->n_fixed < SERIES_MAX_LABELS;
    for (size_t i = 0; i < series->n_fixed; i++) {
        const struct key key = plain_key(series->fixed[i].key);
        needs_host &= !is_among(&key, host_names);
    }
    const struct upload_label host = {series->style == SERIES_PROMETHEUS ? "hostname" : "host.name",
                                      upload->host};
    return status == WICK_OK && needs_host ? fix_label(series, &host, err) : status;
}

static bool is_taken(const struct series *series, const struct series_labels *chosen,
                     const struct key *plain)
{
    for (size_t i = 0; i < chosen->count; i++)
        if (strcmp(plain_key(chosen->items[i].key).text, plain->text) == 0)
            return true;
    return find_fixed(series, plain) < series->n_fixed;
}

/* Each label of the set is noted in `pairs` as the numbers of its key and its value. */
static bool choose_label(struct series *series, const struct wick_label *label,
                         struct series_labels *chosen, uint64_t *pairs)
{
    const struct key given = plain_key(label->key), key = spell_key(series->style, label->key),
                     plain = plain_key(key.text);
    if (is_among(&given, identities) || label_is_address(label) ||
        is_among(&given, service_names) || is_taken(series, chosen, &plain))
        return true;

    char value[SERIES_MAX_VALUE_BYTES + 1];
    sanitize_text(value, sizeof value, label->text);
    if (is_among(&given, thread_names) || is_among(&given, process_names))
        series_hide_numbers(value, is_among(&given, process_names));

    uint32_t group = INTERNER_NONE, member;
    if (series->n_fixed + chosen->count < SERIES_MAX_LABELS &&
        !admit_group(&series->values, SERIES_MAX_KEYS, key.text, &group))
        return false;
    if (group == INTERNER_NONE) {
        if (!series->has_left_out)
            log_line(
                "the label %s is left out of some uploads, which take %d labels on a sample and "
                "%d keys in an hour; a query by it counts too little",
                key.text, SERIES_MAX_LABELS, SERIES_MAX_KEYS);
        series->has_left_out = true;
        return true;
    }
    struct interner *const values = &series->values.members.items[group];
    if (!admit(values, SERIES_MAX_VALUES, value, strlen(value), &member))
        return false;

    const uint64_t pair = (uint64_t)group << 32 | member;
    size_t place = chosen->count;
    for (; place > 0 && pairs[place - 1] > pair; place--)
        pairs[place] = pairs[place - 1];
    pairs[place] = pair;
    chosen->items[chosen->count++] = (struct wick_label){
        .key = interner_text(&series->values.groups, group),
        .text = member == INTERNER_NONE ? SERIES_OVERFLOW : interner_text(values, member),
    };
    return true;
}

static bool bound_set(struct series *series, struct series_labels *chosen, const uint64_t *pairs)
{
    uint32_t kind, set = INTERNER_NONE;
    if (chosen->count == 0)
        return true;
    if (!admit_group(&series->sets, MAX_KINDS, series->kind, &kind) ||
        (kind != INTERNER_NONE && !admit(&series->sets.members.items[kind], SERIES_MAX_SETS, pairs,
                                         chosen->count * sizeof *pairs, &set)))
        return false;
    if (set == INTERNER_NONE) {
        chosen->items[0] = (struct wick_label){
            .key = series->style == SERIES_PROMETHEUS ? "wick_labels" : "wick.labels",
            .text = SERIES_OVERFLOW};
        chosen->count = 1;
    }
    return true;
}

/* An id of zeros stands for no trace. */
static void note_id(char *id, const char *text)
{
    if (!text[strspn(text, "0")])
        return;
    do
        *id++ = (char)tolower((unsigned char)*text);
    while (*text++);
}

static void add_id(const struct series *series, struct series_labels *chosen, struct key key,
                   struct wick_label label)
{
    if (*label.text && !is_taken(series, chosen, &key))
        chosen->items[chosen->count++] = label;
}

bool series_choose(struct series *series, const struct wick_sample *sample,
                   struct series_labels *chosen)
{
    uint64_t pairs[SERIES_MAX_LABELS];
    chosen->count = 0;
    chosen->trace_id[0] = chosen->span_id[0] = '\0';
    for (size_t i = 0; i < sample->n_labels; i++) {
        struct wick_label label = sample->labels[i];
        if (strcmp(label.key, "profile_id") == 0)
            label.key = "span_id"; /* Its former name. */
        if (series_is_link(&label))
            note_id(strcmp(label.key, "span_id") == 0 ? chosen->span_id : chosen->trace_id,
                    label.text);
        else if (*label.key && *label.text && !choose_label(series, &label, chosen, pairs))
            return false;
    }
    if (!bound_set(series, chosen, pairs))
        return false;
    add_id(series, chosen, (struct key){"trace_id"},
           (struct wick_label){.key = "trace_id", .text = chosen->trace_id});
    add_id(series, chosen, (struct key){"span_id"},
           (struct wick_label){.key = "span_id", .text = chosen->span_id});
    return true;
}

void series_free(struct series *series)
{
    quota_free(&series->values);
    quota_free(&series->sets);
    interner_free(&series->texts);
}
