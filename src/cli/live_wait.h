/* live_wait.h: waits for a capture on the command line. */
#ifndef WICK_CLI_LIVE_WAIT_H
#define WICK_CLI_LIVE_WAIT_H

#include "input/live.h"

/* Once a capture has begun, the first SIGINT or SIGTERM ends it early, and any that follow. The
 * next one ends the command. */
extern const struct live_wait live_wait_for_user;

/* Gives the signals back their old effect, for the work that follows. */
void live_wait_end(void);

#endif
