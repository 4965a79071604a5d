#include "report/labels.h"

#include "profile/model.h"
#include "profile/string_set.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_KEYS_LISTED = 12 };

const char *label_value(const struct wick_label *label, struct quantity *digits)
{
    if (*label->text)
        return label->text;
    snprintf(digits->text, sizeof digits->text, "%" PRId64, label->number);
    return digits->text;
}

bool labels_have_key(const struct wick_profile *profile, const char *key)
{
    vec_for_each (label, &profile->labels)
        if (strcmp(label->key, key) == 0)
            return true;
    return false;
}

struct label_keys label_keys_describe(const struct wick_profile *profile)
{
    struct string_set keys = {0};
    uint32_t number;
    vec_for_each (label, &profile->labels)
        if (keys.strings.count > MAX_KEYS_LISTED || !string_set_add(&keys, label->key, &number))
            break;

    struct label_keys result = {"the profile has no labels"};
    if (keys.strings.count > 0)
        result = (struct label_keys){"the profile's labels are "};
    for (size_t i = 0; i < keys.strings.count; i++) {
        const size_t used = strlen(result.text);
        snprintf(result.text + used, sizeof result.text - used, "%s%s", i ? ", " : "",
                 i < MAX_KEYS_LISTED ? keys.strings.items[i] : "...");
    }
    string_set_free(&keys);
    return result;
}
