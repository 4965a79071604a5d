#include "collect/kinds/custom.h"

#include "arena/custom.h"
#include "collect/caveats.h"

#include <inttypes.h>

enum { MAX_REFUSALS = 8 };

struct custom {
    struct kind kind; /* First, so that a kind leads to the rest. */
    char name[CUSTOM_NAME_BYTES];
    char unit[CUSTOM_NAME_BYTES]; /* Empty until a process has used it. */
    uint64_t interval;            /* The longest of any process. */
    uint64_t events[CUSTOM_EVENTS];
    uint64_t other_units; /* Processes that are left out for having another unit. */
    bool is_heard_of;     /* By the listener. */
};

static struct {
    struct custom all[MAX_CUSTOM_KINDS];
    size_t count;
    struct custom_note refusals[MAX_REFUSALS]; /* The first distinct ones. */
    size_t n_refusals;
    custom_listener *listener;
    void *context;
} customs;

static struct custom *find_or_add(const char *name)
{
    for (size_t i = 0; i < customs.count; i++)
        if (strcmp(customs.all[i].name, name) == 0)
            return &customs.all[i];
    if (customs.count == MAX_CUSTOM_KINDS || !custom_is_name(name))
        return NULL;
    struct custom *const custom = &customs.all[customs.count++];
    memcpy(custom->name, name, strlen(name) + 1);
    custom->kind = (struct kind){
        .name = custom->name,
        .sample_types = {{"inuse_objects", "count"}, {"inuse_amount", "count"}},
        .period_type = {"amount", "count"},
        .records = RECORDS_CUSTOM,
        .traits = KIND_SNAPSHOT | KIND_ENDS_AT_EXEC | KIND_CUSTOM,
    };
    return custom;
}

const struct kind *custom_lookup_kind(const char *name)
{
    const int place = kind_find(name, strlen(name));
    if (place >= 0)
        return kinds[place] == &kind_custom ? NULL : kinds[place];
    const struct custom *custom = find_or_add(name);
    return custom ? &custom->kind : NULL;
}

static void note_refusal(const struct custom_note *note, enum custom_event cause)
{
    struct custom_note refusal = {.event = cause};
    for (size_t i = 0; note->name[i]; i++)
        refusal.name[i] =
            (char)(note->name[i] >= ' ' && note->name[i] <= '~' ? note->name[i] : '?');
    for (size_t i = 0; i < customs.n_refusals; i++)
        if (memcmp(&customs.refusals[i], &refusal, sizeof refusal) == 0)
            return;
    if (customs.n_refusals < MAX_REFUSALS)
        customs.refusals[customs.n_refusals++] = refusal;
}

/* Returns false if the custom profile has another unit. The first process to use it decides. */
static bool settle_unit(struct custom *custom, const struct custom_note *note)
{
    if (!custom->unit[0]) {
        memcpy(custom->unit, note->unit, sizeof custom->unit);
        custom->kind.period_type.unit = custom->kind.sample_types[1].unit = custom->unit;
        if (strcmp(custom->unit, "bytes") == 0)
            custom->kind.sample_types[1].type = "inuse_space";
    }
    return strcmp(custom->unit, note->unit) == 0;
}

const struct kind *custom_book_note(struct custom_note *note, uint64_t growth)
{
    note->name[sizeof note->name - 1] = '\0';
    if (note->event >= CUSTOM_EVENTS && note->event < CUSTOM_NOTE_TYPES)
        note_refusal(note, note->event);
    if (note->event >= CUSTOM_EVENTS || !custom_is_name(note->name) || !custom_is_word(note->unit))
        return NULL;
    struct custom *const custom = find_or_add(note->name);
    if (!custom) {
        note_refusal(note, CUSTOM_TOO_MANY);
        return NULL;
    }
    if (!settle_unit(custom, note)) {
        custom->other_units += note->event == CUSTOM_DECLARED && growth > 0;
        return NULL;
    }
    custom->events[note->event] += growth;
    if (note->interval > custom->interval)
        custom->interval = note->interval;
    return &custom->kind;
}

const struct kind *custom_in_use(size_t n)
{
    for (size_t i = 0; i < customs.count; i++)
        if (customs.all[i].unit[0] && n-- == 0)
            return &customs.all[i].kind;
    return NULL;
}

void custom_listen(custom_listener *listener, void *context)
{
    customs.listener = listener;
    customs.context = context;
}

void custom_tell_listener(void)
{
    for (size_t i = 0; customs.listener && i < customs.count; i++) {
        struct custom *const custom = &customs.all[i];
        if (custom->unit[0] && !custom->is_heard_of)
            custom->is_heard_of = customs.listener(&custom->kind, customs.context);
    }
}

struct custom_baseline custom_baseline(const struct kind *kind)
{
    struct custom_baseline baseline = {0};
    if (kind->traits & KIND_CUSTOM)
        memcpy(baseline.events, ((const struct custom *)kind)->events, sizeof baseline.events);
    return baseline;
}

void custom_explain_events(const struct kind *kind, const struct custom_baseline *baseline,
                           struct wick_profile *profile)
{
    static const char *const texts[CUSTOM_EVENTS] = {
        [CUSTOM_ADDED_TWICE] = "some keys were added again before they were removed, and only the "
                               "later add counts. Times",
        [CUSTOM_UNKNOWN_KEY] = "some keys were removed that it did not hold, which is normal for "
                               "those added before a fork or before profiling started. Times",
        [CUSTOM_BAD_AMOUNT] = "some amounts were negative, or 2^48 or more, and are missing. Adds",
        [CUSTOM_NO_ROOM] = "there was no room for more keys or stacks, so some are missing. Set "
                           "sample_interval, or raise it. Adds",
    };
    const struct custom_baseline now = custom_baseline(kind);
    for (size_t i = 0; i < CUSTOM_EVENTS; i++)
        if (texts[i] && now.events[i] > baseline->events[i])
            caveat_add(profile, "In %s, %s: %" PRIu64 ".", kind->name, texts[i],
                       now.events[i] - baseline->events[i]);
}

void custom_explain(const struct kind *kind, struct wick_profile *profile)
{
    const struct custom *custom = (const struct custom *)kind;
    if (!custom->unit[0])
        caveat_add(profile, "No process has added to a custom profile named %s.", custom->name);
    if (custom->interval > 1)
        wick_profile_set_number(profile, WICK_PROFILE_PERIOD, (int64_t)custom->interval);
    if (custom->other_units > 0)
        caveat_add(profile,
                   "In %s, the unit is %s. Processes that gave another, and are missing: %" PRIu64
                   ".",
                   custom->name, custom->unit, custom->other_units);
}

void custom_explain_refusals(struct wick_profile *profile)
{
    static const char *const causes[CUSTOM_NOTE_TYPES] = {
        [CUSTOM_BAD_NAME] = "a name is a letter and up to 46 letters, digits and underscores, and "
                            "is no built-in kind",
        [CUSTOM_BAD_OPTIONS] = "its options have a wrong size, unit or sample_interval, or a field "
                               "that this version of wick lacks",
        [CUSTOM_TOO_MANY] = "a process may have 64, and a run 256",
    };
    for (size_t i = 0; i < customs.n_refusals; i++)
        caveat_add(profile, "The custom profile '%s' was refused: %s.", customs.refusals[i].name,
                   causes[customs.refusals[i].event]);
}
