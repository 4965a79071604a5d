/* labels.h: a profile's labels, as reports show them. */
#ifndef WICK_REPORT_LABELS_H
#define WICK_REPORT_LABELS_H

#include "base/units.h"

#include <wick/profile.h>

/* In place of a value that a sample lacks. */
#define NO_LABEL "(none)"

/* The label's value as --label takes it: its text, or its number, which goes in `digits`. */
const char *label_value(const struct wick_label *label, struct quantity *digits);

bool labels_have_key(const struct wick_profile *profile, const char *key);

struct label_keys {
    char text[256];
};

/* For an error: "the profile's labels are pid, thread", or "the profile has no labels". */
struct label_keys label_keys_describe(const struct wick_profile *profile);

#endif
