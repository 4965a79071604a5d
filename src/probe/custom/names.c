#include "probe/custom/names.h"

#include "probe/custom/custom.h"
#include "probe/probe.h"

#include <stdatomic.h>
#include <string.h>

/* Threads that race to make one profile each use up a draft. */
enum { MAX_DRAFTS = 4 * CUSTOM_MAX_PROFILES, MAX_OPTIONS_BYTES = 4096 };

static struct wick_custom drafts[MAX_DRAFTS] PROBE_TABLE;
static _Atomic size_t n_drafts;
static struct wick_custom *_Atomic profiles[CUSTOM_MAX_PROFILES];

static struct {
    struct custom_note note;
    _Atomic bool is_complete;
} refusals[CUSTOM_MAX_REFUSALS] PROBE_TABLE;
static _Atomic size_t n_refusals;

const struct custom_note *custom_names_refusal(size_t index)
{
    return refusals[index].is_complete ? &refusals[index].note : NULL;
}

static struct wick_custom *refuse(struct custom_note *note, enum custom_event cause)
{
    note->event = cause;
    for (size_t i = 0; i < CUSTOM_MAX_REFUSALS; i++)
        if (refusals[i].is_complete && memcmp(&refusals[i].note, note, sizeof *note) == 0)
            return NULL;
    const size_t index = n_refusals++;
    if (index < CUSTOM_MAX_REFUSALS) {
        refusals[index].note = *note;
        refusals[index].is_complete = true;
    }
    return NULL;
}

static void copy_word(char word[CUSTOM_NAME_BYTES], const char *text)
{
    for (size_t i = 0; text && text[i] && i < CUSTOM_NAME_BYTES - 1; i++)
        word[i] = text[i];
}

static bool read_options(const struct wick_custom_options *given, struct wick_custom *custom)
{
    struct wick_custom_options options = {0};
    if (given) {
        if (given->size < sizeof given->size || given->size > MAX_OPTIONS_BYTES ||
            given->size % sizeof(uint64_t) != 0)
            return false;
        for (size_t i = sizeof options; i < given->size; i++)
            if (((const char *)given)[i] != 0)
                return false;
        memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
    }
    const char *unit = options.unit ?: "count";
    if (!custom_is_word(unit) || options.sample_interval >> CUSTOM_AMOUNT_BITS != 0)
        return false;
    copy_word(custom->note.unit, unit);
    custom->note.interval = options.sample_interval ?: 1;
    custom->skip_frames = options.skip_frames;
    return true;
}

struct wick_custom *custom_names_get(const char *name, const struct wick_custom_options *options)
{
    struct wick_custom wanted = {.note.mark = CUSTOM_NOTE_MARK};
    copy_word(wanted.note.name, name);
    if (!name || !custom_is_name(name))
        return refuse(&wanted.note, CUSTOM_BAD_NAME);
    if (!read_options(options, &wanted))
        return refuse(&wanted.note, CUSTOM_BAD_OPTIONS);

    struct wick_custom *draft = NULL;
    for (; wanted.number < CUSTOM_MAX_PROFILES; wanted.number++) {
        struct wick_custom *found = profiles[wanted.number];
        if (!found) {
            const size_t index = draft ? (size_t)(draft - drafts) : n_drafts++;
            if (index >= MAX_DRAFTS)
                break;
            draft = &drafts[index];
            *draft = wanted;
            if (atomic_compare_exchange_strong(&profiles[wanted.number], &found, draft))
                return draft;
        }
        if (memcmp(found->note.name, wanted.note.name, CUSTOM_NAME_BYTES) == 0)
            return found;
    }
    return refuse(&wanted.note, CUSTOM_TOO_MANY);
}

bool custom_is_declared(const char *name)
{
    char word[CUSTOM_NAME_BYTES] = "";
    if (!name || !custom_is_word(name))
        return false;
    copy_word(word, name);
    for (size_t i = 0; i < CUSTOM_MAX_PROFILES && profiles[i]; i++)
        if (memcmp(profiles[i]->note.name, word, sizeof word) == 0)
            return true;
    return false;
}
