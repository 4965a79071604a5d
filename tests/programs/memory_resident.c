/* memory_resident SCENE [wait]: holds memory in known ways. With `wait` it then prints a line and
 * waits for its input to end. test_resident.py has the amounts. */
#include "memory_truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is measured

#define MIB ((size_t)1 << 20)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define INLINE static inline __attribute__((always_inline))

static char table[64 * MIB];
static pthread_barrier_t ready;

static void *touch(void *start, size_t size)
{
    MUST(start && start != MAP_FAILED);
    return keep(memset(keep(start), 1, size));
}

/* Huge pages would round what is touched. */
INLINE char *map(size_t size, int flags, int fd)
{
    char *const start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    MUST(start != MAP_FAILED);
    madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

#define HOLDER(name, memory, touched_mib)              \
    SITE static void *name(void)                       \
    {                                                  \
        return keep(touch(memory, (touched_mib)*MIB)); \
    }

static int new_memfd(size_t size)
{
    const int fd = memfd_create("scene", 0);
    MUST(ftruncate(fd, (off_t)size) == 0);
    return fd;
}

INLINE void *attach(size_t size)
{
    const int id = shmget(IPC_PRIVATE, size, 0600);
    void *const start = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    return start;
}

HOLDER(in_heap, malloc(20 * MIB), 20)
HOLDER(in_untouched_heap, malloc(1024 * MIB), 0)
HOLDER(in_mapping, map(40 * MIB, ANONYMOUS, -1), 10)
HOLDER(in_reservation, map(1024 * MIB, ANONYMOUS, -1), 0)
HOLDER(in_huge_reservation, map(65536 * MIB, ANONYMOUS, -1), 7)
HOLDER(in_shared, map(32 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 11)
HOLDER(in_memfd, map(32 * MIB, MAP_SHARED, new_memfd(32 * MIB)), 12)
HOLDER(in_system_v, attach(32 * MIB), 13)
HOLDER(in_dev_zero, map(32 * MIB, MAP_PRIVATE, open("/dev/zero", O_RDWR)), 14)
HOLDER(in_break, sbrk(32 * MIB), 15)
HOLDER(in_spike, map(400 * MIB, ANONYMOUS, -1), 100)
HOLDER(in_heap_spike, malloc(100 * MIB), 100)

static void *go_deep(void *unused)
{
    char frame[6 * MIB];
    pthread_setname_np(pthread_self(), "deep");
    touch(frame, sizeof frame);
    pthread_barrier_wait(&ready);
    pause();
    return unused;
}

static void read_pages(const volatile char *start, size_t size)
{
    for (size_t at = 0; at < size; at += 4096)
        (void)start[at];
}

static void hold_everything(void)
{
    in_heap(), in_untouched_heap(), in_mapping(), in_reservation(), in_huge_reservation();
    in_shared(), in_memfd(), in_system_v(), in_dev_zero(), in_break();
    touch(table, 16 * MIB);
    const int fd = open("data", O_RDWR | O_CREAT, 0600);
    MUST(ftruncate(fd, 8 * MIB) == 0);
    touch(map(8 * MIB, MAP_SHARED, fd), 8 * MIB);

    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 * MIB);
    pthread_barrier_init(&ready, NULL, 2);
    MUST(pthread_create(&thread, &attributes, go_deep, NULL) == 0);
    pthread_barrier_wait(&ready);
}

/* One block in 64 stays, so the allocator can give no page back. */
SITE static void fragment(void)
{
    enum { COUNT = 1 << 20 };
    void **const blocks = malloc(COUNT * sizeof *blocks);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = touch(malloc(56), 56);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 64 != 63)
            free(blocks[i]);
    free(blocks);
}

SITE static void only_read(void)
{
    read_pages(map(256 * MIB, ANONYMOUS, -1), 256 * MIB);
}

static void fork_and_touch(void)
{
    void *const shared = in_shared();
    if (fork() != 0)
        _exit(wait(NULL) < 0);
    touch(shared, 20 * MIB);
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    const char *scene = argv[1];
    if (strcmp(scene, "everything") == 0) {
        hold_everything();
    } else if (strcmp(scene, "fragments") == 0) {
        fragment();
    } else if (strcmp(scene, "zeros") == 0) {
        only_read();
        in_heap();
    } else if (strcmp(scene, "fork") == 0) {
        fork_and_touch();
    } else if (strcmp(scene, "munmap") == 0) {
        munmap(in_spike(), 400 * MIB);
    } else if (strcmp(scene, "madvise") == 0) {
        madvise(in_spike(), 400 * MIB, MADV_DONTNEED);
    } else if (strcmp(scene, "decommit") == 0) {
        MUST(mmap(in_spike(), 400 * MIB, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    } else {
        free(in_heap_spike());
    }
    if (argc > 2) {
        printf("%d\n", getpid());
        fflush(stdout);
        getchar();
    }
    return 0;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
