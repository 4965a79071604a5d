/* Starts a program after chroot, and as another user. A preloaded library may be out of reach
 * there, and the loader would say so on the program's standard error. */
#include "hazard.h"
#include <grp.h>

enum { NOBODY = 65534 };

static void build_jail(void)
{
    check_status(system("mkdir jail && cp -L --parents /bin/true "
                        "$(ldd /bin/true | grep -oE '/[^ ]*/(libc\\.so|ld-)[^ ]*') jail"),
                 0, "cp");
}

static void work_and_exec(void)
{
    compute(0.05);
    join(start(compute_briefly, NULL));
    in_child(allocate_some, "a confined child");
    MUST(execl("/bin/true", "true", NULL) == 0);
}

static void exec_in_jail(void)
{
    MUST(chroot("jail") == 0 && chdir("/") == 0);
    work_and_exec();
}

static void exec_as_nobody(void)
{
    MUST(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    work_and_exec();
}

int main(void)
{
    compute(0.1);
    if (geteuid() != 0 || chroot("/") != 0) {
        skipped("chroot and setuid need root");
        return pass();
    }
    build_jail();
    expect_output(exec_in_jail, "", "a program in a chroot");
    expect_output(exec_as_nobody, "", "a program run as another user");
    return pass();
}
