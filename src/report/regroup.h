/* regroup.h: renames a profile's frames, so that a report by function is one by something else. */
#ifndef WICK_REPORT_REGROUP_H
#define WICK_REPORT_REGROUP_H

#include <wick/profile.h>

/* Each becomes "FUNCTION  FILE:LINE", where those are known. */
int regroup_by_line(struct wick_profile *profile, struct wick_error *err);

/* Each becomes the base name of its binary. One in none keeps a name such as [lost], or is
 * [Python], or else "(none)". */
int regroup_by_binary(struct wick_profile *profile, struct wick_error *err);

#endif
