/* unhook.h: takes the busiest hooks out of the way where their kinds are not recorded. */
#ifndef WICK_PROBE_UNHOOK_H
#define WICK_PROBE_UNHOOK_H

/* For the constructor, once the settings are known. It cannot be undone. */
void unhook_unwanted(void);

/* As a later recording begins: counts it if that wants what was unhooked. */
void unhook_check(void);

#endif
