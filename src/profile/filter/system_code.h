/* system_code.h: tells a program's own code from that of libc, the languages' libraries and the
 * rest of the system. */
#ifndef WICK_PROFILE_FILTER_SYSTEM_CODE_H
#define WICK_PROFILE_FILTER_SYSTEM_CODE_H

#include "profile/model.h"

/* By the path of the binary, the path of the source and the function's own scope; never by its
 * parameters or template arguments. Each may be "". */
bool code_is_system(const char *module, const char *source, const char *function);

/* The same for one line of a location, or for a location with none. */
bool line_is_system(const struct wick_profile *profile, const struct wick_location *location,
                    size_t line);

/* The one frame of a stack that has no code of the program's own. */
#define SYSTEM_FRAME "[system]"

/* Takes system code out of every stack, so that its cost falls to the caller. Totals stay. */
int system_code_remove(struct wick_profile *profile, struct wick_error *err);

#endif
