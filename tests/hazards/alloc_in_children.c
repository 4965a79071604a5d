/* Allocates and frees inherited blocks in children that ran no fork handlers, and in the child of
 * vfork, as shells do. Such children may share a profiler's tables with their parent. */
#include "hazard.h"
#include <sys/syscall.h>

enum { BLOCKS = 32, BLOCK_BYTES = 100000 };

static void *blocks[BLOCKS];

static void replace_blocks(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        free(blocks[i]);
        MUST(blocks[i] = malloc(BLOCK_BYTES));
    }
    allocate_some();
}

static void race_with(pid_t child, const char *who)
{
    for (int i = 0; i < 20; i++)
        replace_blocks();
    if (child == 0)
        _exit(0);
    reap(child, 0, who);
}

static NOINLINE void allocate_after_vfork(void)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): the hazard
    const pid_t child = vfork();
    if (child == 0) {
        replace_blocks();
        execl("/bin/true", "true", NULL);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    reap(child, 0, "the child of vfork");
}

int main(void)
{
    replace_blocks();
    for (const double end = now() + 0.4; now() < end;) {
        race_with(_Fork(), "the child of _Fork");
        race_with((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), "the child of the system call");
        allocate_after_vfork();
        compute(0.02);
    }
    return pass();
}
