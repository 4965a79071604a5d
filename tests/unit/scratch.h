/* scratch.h: cmocka fixtures that start a test in an empty directory of its own. */
#ifndef WICK_TESTS_SCRATCH_H
#define WICK_TESTS_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int enter_scratch(void **state)
{
    *state = strdup("/tmp/wick-directory-XXXXXX");
    return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int remove_scratch(void **state)
{
    const int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

#endif
