/* debug_package.h: how to get the debug symbols of a file on this machine. */
#ifndef WICK_BASE_DEBUG_PACKAGE_H
#define WICK_BASE_DEBUG_PACKAGE_H

struct debug_advice {
    char text[320];
};

/* A sentence, with the package if dpkg knows the file. That reads the list of every package. */
struct debug_advice debug_package_advise(const char *path);

#endif
