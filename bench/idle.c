/* idle.c: times each call of libwick while no profiling runs, and a library's empty function.
 * Built with -DEMPTY_LIBRARY, it is that library. */
#include <stdio.h>
#include <time.h>

#include <wick/wick.h>

void empty_call(const void *first, const void *second);

#ifdef EMPTY_LIBRARY
void empty_call(const void *first, const void *second)
{
    (void)first;
    (void)second;
}
#else

enum { CALLS = 10000000 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define TIME(function, ...)                                            \
    do {                                                               \
        const double start = now_ns();                                 \
        for (int i = 0; i < CALLS; i++)                                \
            function(__VA_ARGS__);                                     \
        printf("%s %.3f ns\n", #function, (now_ns() - start) / CALLS); \
    } while (0)

int main(void)
{
    const struct wick_span span = wick_span_begin("name");
    const struct wick_span_options names_only = {sizeof names_only, WICK_SPAN_NAMES_ONLY, 0, NULL};
    struct wick_custom *const custom = wick_custom_get("things", NULL);
    struct wick_capture *capture = NULL;
    struct wick_bytes bytes = {0};
    struct wick_agent_status status = {.size = sizeof status};

    TIME(empty_call, "key", "value");
    TIME(wick_is_running);
    TIME(wick_stop, NULL);
    TIME(wick_label_set, "key", "value");
    TIME(wick_labels_clear);
    TIME(wick_labels_save);
    TIME(wick_labels_swap, NULL);
    TIME(wick_labels_free, NULL);
    TIME(wick_span_begin, "name");
    TIME(wick_span_begin_with, "name", &names_only);
    TIME(wick_span_end, span);
    TIME(wick_span_profile_new);
    TIME(wick_span_profile_take, NULL, &bytes, NULL);
    TIME(wick_span_profile_free, NULL);
    TIME(wick_custom_add, custom, 1, 1);
    TIME(wick_custom_remove, custom, 1);
    TIME(wick_capture_open, "cpu", NULL, &capture, NULL);
    TIME(wick_capture_pause, capture, NULL);
    TIME(wick_capture_resume, capture, NULL);
    TIME(wick_capture_reset, capture, NULL);
    TIME(wick_capture_take, capture, &bytes, NULL);
    TIME(wick_capture_close, capture);
    TIME(wick_bytes_free, &bytes);
    TIME(wick_enable, NULL);
    TIME(wick_disable, NULL);
    TIME(wick_trigger, NULL, NULL);
    TIME(wick_get_status, &status, NULL);
    return 0;
}
#endif
