/* Starts 20,000 short threads (fewer if that takes over 4 s). Every one must start, and the
 * dead ones must leave no memory, mappings or descriptors behind. */
#include "hazard.h"
#include <dirent.h>

enum { THREADS = 20000, BATCH = 50 };

struct usage {
    long resident_kib, writable_kib, mappings, descriptors;
};

static struct usage measure(void)
{
    struct usage usage = {0, 0, 0, 0};
    FILE *statm = fopen("/proc/self/statm", "r"), *maps = fopen("/proc/self/maps", "r");
    DIR *fds = opendir("/proc/self/fd");
    MUST(statm && maps && fds);
    MUST(fscanf(statm, "%*d %ld %*d %*d %*d %ld", &usage.resident_kib, &usage.writable_kib) == 2);
    usage.resident_kib *= getpagesize() / 1024;
    usage.writable_kib *= getpagesize() / 1024;
    for (int c; (c = getc(maps)) != EOF;)
        usage.mappings += c == '\n';
    while (readdir(fds))
        usage.descriptors++;
    fclose(statm);
    fclose(maps);
    closedir(fds);
    return usage;
}

static void *brief(void *token)
{
    free(keep(malloc(200)));
    spin(2000);
    if ((uintptr_t)token % 2)
        pthread_exit(token);
    return token;
}

static void run_batch(void)
{
    pthread_t threads[BATCH];
    for (uintptr_t i = 0; i < BATCH; i++)
        threads[i] = start(brief, (void *)i);
    for (uintptr_t i = 0; i < BATCH; i++)
        MUST(join(threads[i]) == (void *)i);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        run_batch();
    struct usage before = measure();
    double end = now() + 4;
    for (int made = 0; made < THREADS && now() < end; made += BATCH)
        run_batch();
    struct usage after = measure();

    long kib = after.resident_kib - before.resident_kib;
    CHECK(kib < 48 * 1024, "resident memory grew by %ld KiB", kib);
    kib = after.writable_kib - before.writable_kib;
    CHECK(kib < 256 * 1024, "writable mappings grew by %ld KiB", kib);
    CHECK(after.mappings < before.mappings + 1000, "there are %ld mappings", after.mappings);
    CHECK(after.descriptors < before.descriptors + 100, "%ld descriptors are open",
          after.descriptors);
    return pass();
}
