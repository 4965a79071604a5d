/* probe_calls.h: the system calls that the probe makes, for judging seccomp filters. A test holds
 * the list against a trace. */
#ifndef WICK_SYS_PROBE_CALLS_H
#define WICK_SYS_PROBE_CALLS_H

#include <stddef.h>
#include <stdint.h>

/* What a call is for. A filter that forbids some of the later ones costs only that ability. */
enum call_purpose {
    CALLS_TO_RECORD = 1,
    CALLS_TO_CONNECT = 2, /* These must also succeed, or no process reaches the agent. */
    CALLS_TO_START_AGENT = 4,
    CALLS_FOR_PERF_CLOCK = 8,
    CALLS_TO_PATCH_CODE = 16, /* To rebind symbols that share their pages with code. */
    CALLS_FOR_INTERPRETER = 32,
    CALLS_TO_MARK = 64, /* To note who holds the resident size at its highest. */
};

/* An argument that varies. */
#define CALL_ANY INT32_MIN

struct system_call {
    char name[20];
    uint16_t number;
    uint8_t purpose;
    uint8_t n_arguments; /* Later ones vary. */
    int32_t arguments[4];
};

/* A call with several fixed forms has a row for each. Made with -1 for whatever varies, none but
 * rt_sigreturn and those that start an agent does anything that outlasts the process. */
extern const struct system_call probe_calls[];
extern const size_t n_probe_calls;

#define SYSTEM_CALL(name, purpose, ...)                                                        \
    {                                                                                          \
#name, SYS_##name, purpose, sizeof((int32_t[]){0, __VA_ARGS__}) / sizeof(int32_t) - 1, \
        {                                                                                      \
            __VA_ARGS__                                                                        \
        }                                                                                      \
    }

#endif
