/* start_stop.h: starts and stops recording (wick/control.h), for a program that did not ask. */
#ifndef WICK_PROBE_CLIENT_START_STOP_H
#define WICK_PROBE_CLIENT_START_STOP_H

/* From the constructor, when the library was preloaded and no agent watches. */
void start_preloaded(char *const *environment, const char *program);

/* Has the process that an agent was started for wait for its profiles as it exits. The earlier this
 * is called, the more destructors are recorded. */
void stop_watch_exit(void);

#endif
