/* profile_name.h: the name under which Pyroscope files each kind of profile. */
#ifndef WICK_UPLOAD_SERIES_PROFILE_NAME_H
#define WICK_UPLOAD_SERIES_PROFILE_NAME_H

#include "upload/exporter.h"

struct profile_name {
    char text[64];
    /* A service may average the profiles of such a kind, so one must never be split. */
    bool is_snapshot;
    /* Another kind has the same sample and period types, and only the name tells them apart. */
    bool shares_types;
};

/* With no kind, or the kind "profile", it goes by the sample types. */
struct profile_name profile_name(const struct upload *upload);

#endif
