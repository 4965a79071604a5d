/* own_profile.c: a program that profiles itself, and reads the result.
 *
 *     cc own_profile.c -lwick -lwick-profile -o own_profile && ./own_profile */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <wick/profile.h>
#include <wick/wick.h>

enum { MIB = 1024 * 1024, ENTRY_BYTES = 16 * MIB };

struct entry {
    struct entry *next;
    char bytes[ENTRY_BYTES - sizeof(struct entry *)];
};

static struct entry *cache;
static struct wick_error err;

static void check(int status)
{
    if (status != WICK_OK) {
        fprintf(stderr, "own_profile: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void fill_cache(const char *tenant, int entries)
{
    wick_label_set("tenant", tenant);
    for (struct entry *entry; entries-- > 0 && (entry = malloc(sizeof *entry)); cache = entry)
        entry->next = cache;
    wick_label_set("tenant", NULL);
}

static struct wick_profile *take_heap(void)
{
    struct wick_capture *capture;
    struct wick_bytes pprof;
    struct wick_profile *profile;
    check(wick_capture_open("heap", NULL, &capture, &err));
    check(wick_capture_take(capture, &pprof, &err));
    check(wick_profile_parse(pprof.data, pprof.size, &profile, &err));
    wick_bytes_free(&pprof);
    wick_capture_close(capture);
    return profile;
}

static bool print_tenant(const struct wick_stack *stack, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < stack->n_labels; i++)
        if (strcmp(stack->labels[i].key, "tenant") == 0)
            printf("%s holds %.0f MiB from %s\n", stack->labels[i].text, (double)stack->value / MIB,
                   stack->frames[0].name);
    return true;
}

int main(void)
{
    check(wick_start(NULL, &err));
    fill_cache("alice", 3);
    fill_cache("bob", 1);

    struct wick_profile *const heap = take_heap();
    int64_t held;
    check(wick_profile_usage(heap, "inuse_space", "fill_cache", &held, NULL, &err));
    printf("the cache holds %.0f MiB\n", (double)held / MIB);
    check(wick_profile_visit(heap, "inuse_space", print_tenant, NULL, &err));
    wick_profile_free(heap);

    check(wick_stop(&err));
    return EXIT_SUCCESS;
}
