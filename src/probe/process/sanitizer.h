/* sanitizer.h: a host built with ASan refuses to start unless its runtime is the first library
 * loaded. The probe turns that check off through ASan's default options. */
#ifndef WICK_PROBE_PROCESS_SANITIZER_H
#define WICK_PROBE_PROCESS_SANITIZER_H

/* Adds to the executable's own default options, if it has any. Call it before ASan starts. */
void sanitizer_allow_preloading(void);

#endif
