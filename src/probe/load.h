/* load.h: decides, as the library is loaded, whether the probe joins an agent, starts one or keeps
 * out. */
#ifndef WICK_PROBE_LOAD_H
#define WICK_PROBE_LOAD_H

/* For a hook that is called before the constructor has run. Before glibc 2.34 that of libpthread
 * takes the first place, and others may then come before ours. */
void load_now(void);

#endif
