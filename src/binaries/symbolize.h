/* symbolize.h: fills in the names of a finished profile, from binaries or debug files at hand. */
#ifndef WICK_BINARIES_SYMBOLIZE_H
#define WICK_BINARIES_SYMBOLIZE_H

#include "binaries/mapped_file.h"
#include "symbols/symbols.h"

/* What happened to one mapping that lacked something. */
struct symbolize_outcome {
    const char *filename;
    const char *build_id;
    const char *source; /* The file that was read, or NULL. */
    enum mapped_file_match match;
    size_t n_wanted, n_improved; /* Locations. */
};

struct symbolize_options {
    struct mapped_file_search search;
    bool adds_lines; /* Also to locations that have a name but no file. */
    void (*report)(const struct symbolize_outcome *outcome, void *context); /* May be NULL. */
    void *context;
};

/* Names each location that has none, or only MODULE+0xSTART. Opens no file if there is no such
 * location. With NULL options, only a build id identifies a file. */
int symbolize_profile(struct wick_profile **profile, const struct symbolize_options *options,
                      struct wick_error *err);

/* Adds a comment with what `symbolizer_gap` gave, unless that is NULL. */
void symbolize_note_gap(struct wick_profile *profile, const char *path, const char *gap);

/* Adds the frames' functions to the profile, and gives their lines. Returns how many fit. */
size_t symbolize_lines(struct wick_profile *profile, const struct symbol_frame *frames,
                       size_t count, struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH]);

#endif
