#include "probe/label/edit.h"

#include "probe/probe.h"

#include <wick/labels.h>

_Static_assert(WICK_LABELS_MAX_BYTES == LABELS_MAX_BYTES &&
                   WICK_LABELS_MAX_COUNT == LABELS_MAX_COUNT,
               "the header states the limits");

/* The size of the character that begins with a byte above ASCII, or 0 if it is not UTF-8. */
static size_t character_size(const unsigned char *at)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*at < 0xc0 || *at >= 0xf8)
        return 0;
    const size_t size = 2 + (size_t)(*at >= 0xe0) + (size_t)(*at >= 0xf0);
    uint32_t code = *at & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

/* Copies up to `limit` bytes of UTF-8 and a NUL, and returns their count with the NUL. Sets
 * `*is_mended` if the copy differs. */
static size_t mend(const char *text, char *out, size_t limit, bool *is_mended)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size_t length = 0;
    while (*text && length < limit) {
        if ((unsigned char)*text < 0x80) {
            out[length++] = *text++;
            continue;
        }
        const size_t valid = character_size((const unsigned char *)text);
        const size_t size = valid ?: sizeof replacement - 1;
        if (size > limit - length)
            break;
        memcpy(out + length, valid ? text : replacement, size);
        length += size;
        text += valid ?: 1;
        *is_mended |= !valid;
    }
    *is_mended |= *text != '\0';
    out[length] = '\0';
    return length + 1;
}

/* Leaves room for the value to become LABELS_OVERFLOW. */
static size_t room_taken(const struct label_pair *pair)
{
    const size_t folded = pair->key_size + sizeof LABELS_OVERFLOW;
    return pair->size > folded ? pair->size : folded;
}

/* Where a label goes in a set, and what the other labels take. */
struct place {
    size_t start, end; /* Of the key's present label, which may be empty. */
    size_t size;       /* Of the set, without padding. */
    size_t n_others, others_room;
};

static struct place find_place(const struct wick_labels *set, const struct label_pair *label)
{
    struct place place = {0};
    for (struct label_pair pair = {0}; set && labels_next(set->text, set->size, &pair);) {
        const int order = memcmp(pair.key, label->key,
                                 pair.key_size < label->key_size ? pair.key_size : label->key_size);
        place.size += pair.size;
        if (order < 0)
            place.start = place.size;
        if (order <= 0)
            place.end = place.size;
        if (order != 0) {
            place.n_others++;
            place.others_room += room_taken(&pair);
        }
    }
    return place;
}

bool label_edit(const struct wick_labels *set, const char *key, const char *value,
                struct label_text *edited)
{
    if (!key || !*key || labels_is_reserved(key)) {
        probe_count(COUNTER_REFUSED_LABELS, 1);
        return false;
    }
    char text[WICK_LABEL_MAX_KEY + WICK_LABEL_MAX_VALUE + 2];
    bool is_mended = false;
    struct label_pair label = {.key = text,
                               .key_size = mend(key, text, WICK_LABEL_MAX_KEY, &is_mended)};
    if (value && *value)
        label.size =
            label.key_size + mend(value, text + label.key_size, WICK_LABEL_MAX_VALUE, &is_mended);

    const struct place place = find_place(set, &label);
    if (label.size > 0 && (place.n_others == LABELS_MAX_COUNT ||
                           place.others_room + room_taken(&label) > LABELS_MAX_BYTES)) {
        probe_count(COUNTER_REFUSED_LABELS, 1);
        label.size = 0;
    }
    if (label.size > 0 && is_mended)
        probe_count(COUNTER_MENDED_LABELS, 1);

    const char *const old = set ? set->text : "";
    char *at = mempcpy(edited->bytes, old, place.start);
    at = mempcpy(at, text, label.size);
    at = mempcpy(at, old + place.end, place.size - place.end);
    edited->size = (size_t)(at - edited->bytes);
    memset(at, 0, -edited->size % sizeof(uint64_t));
    return true;
}
