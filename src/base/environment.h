/* environment.h: variables from a file with Windows line ends, as `source` leaves them: each ends
 * in a carriage return. Call these while there is one thread. */
#ifndef WICK_BASE_ENVIRONMENT_H
#define WICK_BASE_ENVIRONMENT_H

/* Takes it off every variable, for this process and the libraries that it uses. */
void environment_trim(void);

/* Puts it back, for a command that must get what it would without wick. */
void environment_restore(void);

#endif
