/* labels_restart.c: keeps sets of labels across a stop. Its arguments are the two runs' folders. */
#include <wick/wick.h>

#include <assert.h>
#include <stdlib.h>

static void *volatile sink;

__attribute__((noinline)) static void hold(const char *name)
{
    wick_label_set("case", name);
    sink = malloc(16 << 20);
}

static void start(const char *folder)
{
    const struct wick_options options = {
        .size = sizeof options, .output = folder, .profiles = "heap"};
    assert(wick_start(&options, NULL) == WICK_OK);
}

int main(int argc, char **argv)
{
    assert(argc == 3);
    start(argv[1]);
    wick_label_set("job", "saved");
    hold("saved");
    struct wick_labels *saved = wick_labels_save();
    wick_label_set("job", "stale");
    assert(wick_stop(NULL) == WICK_OK);

    assert(wick_labels_save() == NULL);
    saved = wick_labels_swap(wick_labels_swap(saved));
    wick_label_set("job", "unrecorded");

    start(argv[2]);
    hold("fresh");
    wick_labels_free(wick_labels_swap(saved));
    hold("saved");
    return wick_stop(NULL);
}
