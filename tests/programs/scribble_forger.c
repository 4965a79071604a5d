/* scribble_forger.c: a process that lies in its arena. It becomes the user UID, names PATH as a
 * module with BUILD_ID, and claims a sample at ADDRESS in it. It waits for a byte of input
 * first. An empty PATH claims a sample in generated code, and a PATH of "noise" writes well-framed
 * records of random words. Build it with src/arena/ring_write.c and settings.c.
 *
 * If hasty, it changes user only after the input, and does not wait for the agent to read.
 *
 * Usage: scribble_forger UID BUILD_ID ADDRESS PATH [hasty] */
#include "arena/layout.h"
#include "arena/settings.h"
#include "own_arena.h"
#include "unwind/unwind.h"

#include <err.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORGED_ID = 1000, NOISY_RECORDS = 20000 };

static struct arena *arena;
static struct settings settings;

static void push(uint8_t type, const void *words, size_t size)
{
    while (!ring_push(&arena->ring, settings.ring_words, type, words, (size + 7) / 8))
        usleep(1000);
}

static void forge_module(const char *build_id, const char *path)
{
    struct module_record *const module = calloc(1, sizeof *module + ARENA_PATH_BYTES);
    if (!module)
        err(1, "calloc");
    *module = (struct module_record){.id = FORGED_ID, .start = 4096, .end = 8192};
    for (const char *hex = build_id; hex[0] && hex[1]; hex += 2)
        module->identity.build_id[module->identity.build_id_size++] =
            (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    snprintf((char *)module + offsetof(struct module_record, path), ARENA_PATH_BYTES, "%s", path);
    push(RECORD_MODULE, module, sizeof *module + strlen(path) + 1);
    free(module);
}

static void forge_sample(uint64_t id, uint64_t address)
{
    const struct cpu_record sample = {.periods = 1, .thread_name = "forged"};
    uint64_t words[sizeof sample / 8 + 1];
    memcpy(words, &sample, sizeof sample);
    words[sizeof sample / 8] = id << UNWIND_ADDRESS_BITS | address;
    push(RECORD_CPU_SAMPLE, words, sizeof words);
}

static void make_noise(uint64_t state)
{
    uint64_t words[24];
    for (size_t i = 0; i < NOISY_RECORDS; i++) {
        for (size_t j = 0; j < sizeof words / 8; j++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            words[j] = state >> (state >> 58);
        }
        push((uint8_t)(1 + i % 2), words, 8 * (1 + (state >> 32) % (sizeof words / 8)));
    }
}

static void become(uid_t user)
{
    if (user != geteuid() && (setgroups(0, NULL) != 0 || setgid(user) != 0 || setuid(user) != 0))
        err(1, "cannot change user");
}

int main(int argc, char **argv)
{
    if (argc != 5 && argc != 6)
        errx(2, "usage: scribble_forger UID BUILD_ID ADDRESS PATH [hasty]");
    arena = own_arena(&(size_t){0});
    if (!settings_parse(getenv("WICK_AGENT") ?: "", &settings))
        errx(1, "no agent");
    const uid_t user = (uid_t)strtoul(argv[1], NULL, 10);
    const uint64_t address = strtoul(argv[3], NULL, 16);
    const bool is_hasty = argc == 6;
    if (!is_hasty)
        become(user);
    printf("pids %d %d\n", getpid(), (int)settings.agent_pid);
    fflush(stdout);
    getchar();
    become(user);

    if (strcmp(argv[4], "noise") == 0)
        make_noise(address);
    else if (argv[4][0])
        forge_module(argv[2], argv[4]);
    forge_sample(argv[4][0] ? FORGED_ID : 0, address);
    for (const uint64_t head = arena->ring.head; !is_hasty && arena->ring.tail < head;)
        usleep(1000);
    return 0;
}
