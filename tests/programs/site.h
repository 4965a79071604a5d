/* SITE keeps a function whole and under its own name, so that a test can look for it. */
#ifndef WICK_TESTS_PROGRAMS_SITE_H
#define WICK_TESTS_PROGRAMS_SITE_H

#if __has_attribute(noipa)
#define SITE __attribute__((noipa))
#else
#define SITE __attribute__((noinline))
#endif

#endif
