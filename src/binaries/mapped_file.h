/* mapped_file.h: finds the binary or debug file behind a mapping of a finished profile. */
#ifndef WICK_BINARIES_MAPPED_FILE_H
#define WICK_BINARIES_MAPPED_FILE_H

#include "binaries/file.h"

#include <limits.h>
#include <wick/profile.h>

struct mapped_file_search {
    const char *const *places; /* Files and folders to try before the mapping's own path. */
    size_t n_places;
    /* For a mapping with no build id: accept a file of the same name and layout, if it has a call
     * instruction wherever the profile has a caller. */
    bool accepts_likeness;
};

/* From worst to best. */
enum mapped_file_match {
    MATCH_NO_FILE,
    MATCH_UNPROVEN,    /* There is a file at its path, but the mapping has no build id. */
    MATCH_OTHER_BUILD, /* The only file of its name is not the one that ran. */
    MATCH_LIKENESS,
    MATCH_BUILD_ID,
};

struct mapped_file {
    int fd; /* The caller's to close; -1 if nothing matched. */
    char path[PATH_MAX];
    struct binary_headers headers; /* With at least one code segment. */
};

/* Of several files with the build id, one with DWARF wins. */
enum mapped_file_match mapped_file_find(const struct wick_profile *profile, wick_id mapping,
                                        const struct mapped_file_search *search,
                                        struct mapped_file *file);

/* Turns a run-time address into the file's. Returns false if it is not in the file's code. */
bool mapped_file_address(const struct mapped_file *file, const struct wick_mapping *mapping,
                         uint64_t address, uint64_t *in_file);

#endif
