/* handler.h: the probe's one signal handler. */
#ifndef WICK_PROBE_SIGNAL_HANDLER_H
#define WICK_PROBE_SIGNAL_HANDLER_H

#include <signal.h>

/* Runs with every signal blocked. It takes no lock, allocates nothing and leaves errno alone. */
void handler_entry(int signal_number, siginfo_t *info, void *context);

#endif
