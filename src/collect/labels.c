#include "collect/labels.h"

const struct label_set *labels_check(struct collector *collector, const void *text, size_t size)
{
    if (size == 0 || size > LABELS_MAX_BYTES)
        return NULL;
    struct label_set *const set = collector->checked_labels;
    const char *last_key = "";
    size_t count = 0;
    set->size = 0;
    for (struct label_pair pair = {0}; labels_next(text, size, &pair); last_key = pair.key) {
        if (++count > LABELS_MAX_COUNT || strcmp(last_key, pair.key) >= 0 ||
            labels_is_reserved(pair.key))
            break;
        set->size += pair.size;
    }
    memcpy(set->text, text, set->size);
    return set->size > 0 ? set : NULL;
}
