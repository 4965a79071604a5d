/* runtimes.h: the programs that compile code as they run, and how each is made to name it. */
#ifndef WICK_PROFILE_RUNTIMES_H
#define WICK_PROFILE_RUNTIMES_H

struct runtime {
    const char *name;
    const char *files; /* A pattern for the base names of its program and its library. */
    const char *cure;  /* A sentence. */
};

/* By the path of a binary. NULL if it is none of them. */
const struct runtime *runtime_find(const char *path);

#endif
