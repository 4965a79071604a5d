/* What the programs that test captures share. Each takes a scenario's name and a folder. */
#ifndef CAPTURES_H
#define CAPTURES_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wick/capture.h>

#define KEPT __attribute__((noinline))

static __thread struct wick_error err;

#define CHECK(condition)                                                              \
    do {                                                                              \
        if (!(condition)) {                                                           \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, err.message); \
            _exit(1);                                                                 \
        }                                                                             \
    } while (0)
#define OK(call) CHECK((call) == WICK_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(err.message, words))

static inline struct wick_capture *open_kind(const char *kind)
{
    struct wick_capture *capture;
    OK(wick_capture_open(kind, NULL, &capture, &err));
    return capture;
}

/* Takes the capture into the file NAME.pb.gz. */
static inline void save(struct wick_capture *capture, const char *name)
{
    char path[64];
    struct wick_bytes bytes;
    snprintf(path, sizeof path, "%s.pb.gz", name);
    OK(wick_capture_take(capture, &bytes, &err));
    FILE *const file = fopen(path, "w");
    CHECK(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
    wick_bytes_free(&bytes);
    CHECK(!bytes.data && bytes.size == 0);
}

struct scenario {
    const char *name;
    void (*play)(void);
};

static inline int play(const struct scenario *scenarios, int argc, char **argv)
{
    CHECK(argc == 3 && chdir(argv[2]) == 0);
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    CHECK(scenarios->name);
    scenarios->play();
    return 0;
}

#endif
