/* program.c: whether wick can get into a program or a process. */
#include "doctor/checkup.h"

#include "launch/attach.h"
#include "proc/procfs.h"
#include "proc/thread.h"
#include "symbols/elf_file.h"
#include "sys/executable.h"
#include "sys/image.h"
#include "sys/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* As in the kernel. */
enum { SCRIPT_HEAD_BYTES = 256, MAX_SCRIPT_DEPTH = 4 };

#define FROM_OUTSIDE "it is sampled from outside, which shows none of its memory or locks"

/* The loader that the file names, or "". */
static void read_loader(const struct elf_file *file, char loader[static PATH_MAX])
{
    const GElf_Phdr *const segment = elf_file_segment(file, PT_INTERP);
    memset(loader, 0, PATH_MAX);
    if (segment && segment->p_filesz < PATH_MAX)
        elf_file_read_offset(file, segment->p_offset, loader, segment->p_filesz);
}

static bool is_library(const struct elf_file *file)
{
    return file->header.e_type == ET_DYN && !elf_file_segment(file, PT_INTERP) &&
           !(elf_file_dynamic(file, DT_FLAGS_1) & DF_1_PIE);
}

/* `kind` is what `wick run` would decide. Returns whether it can be profiled. */
static bool check_loading(struct checkup *checkup, const struct elf_file *file,
                          enum executable_kind kind, bool is_running)
{
    char loader[PATH_MAX];
    read_loader(file, loader);
    const size_t n_failures = checkup_count(checkup, CHECKUP_FAILURE);
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
        checkup_failure(checkup, "file", "Name the linked program.",
                        "an ELF file, but neither a program nor a shared library");
    else if (!image_is_native(&file->header))
        checkup_failure(checkup, "architecture", "Build it for " MACHINE_NAME ".",
                        "built for another machine (%d-bit, ELF machine %d)",
                        file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
                        file->header.e_machine);
    else if (is_library(file))
        checkup_ok(checkup, "linking", "a shared library");
    else if (kind == EXECUTABLE_MISSING)
        checkup_failure(checkup, "file", "Allow it with chmod +x.", "not executable");
    else if (kind == EXECUTABLE_STATIC)
        checkup_limit(checkup, "linking", "Link it without -static; for Go, with cgo.",
                      "static, so " FROM_OUTSIDE);

    else if (!is_running && access(loader, X_OK) != 0)
        checkup_failure(checkup, "libc", "Run it, and wick, where that loader is installed.",
                        "its loader %s is missing", loader);
    else if (kind == EXECUTABLE_FOREIGN)
        checkup_limit(checkup, "libc", "Build it against glibc.",
                      "its loader is %s, not glibc's, so " FROM_OUTSIDE, loader);
    else
        checkup_ok(checkup, "linking", "dynamic, with glibc");
    return checkup_count(checkup, CHECKUP_FAILURE) == n_failures;
}

/* `path` opens the file, and `name` is where its debug file is looked for. */
static void check_elf(struct checkup *checkup, int fd, const char *path, const char *name,
                      pid_t pid)
{
    const bool is_running = pid != 0;
    struct elf_file file = {0};
    struct wick_error err;
    if (elf_file_open(&file, fd, name, &err) != WICK_OK) {
        checkup_failure(checkup, "file", "Name a program, or a script that starts with #!.", "%s",
                        err.message);
        return;
    }
    const enum executable_kind kind = executable_inspect(AT_FDCWD, path);
    const bool loads = check_loading(checkup, &file, kind, is_running);
    elf_file_close(&file);
    if (!loads)
        return;
    if (kind == EXECUTABLE_PRIVILEGED && !is_running)
        checkup_failure(checkup, "privilege",
                        "Run wick as the file's owner, profile a plain copy, or call wick_start.",
                        "setuid, setgid or with file capabilities, so the loader keeps wick out");
    else if (kind != EXECUTABLE_PRIVILEGED)
        checkup_ok(checkup, "privilege", "nothing makes the loader keep wick out");
    checkup_contents(checkup, fd, name, pid);
}

/* The program that a "#!" line comes to, also by way of env. It changes `line`. */
static const char *find_interpreter(char *line, bool *is_searched)
{
    line[strcspn(line, "\n")] = '\0';
    char *rest;
    const char *const first = strtok_r(line + 2, " \t", &rest) ?: "";
    if (strcmp(basename(first), "env") != 0)
        return first;
    for (const char *word; (word = strtok_r(NULL, " \t", &rest));) {
        if (strcmp(word, "-u") == 0 || strcmp(word, "-C") == 0) {
            strtok_r(NULL, " \t", &rest);
        } else if (word[0] != '-' && !strchr(word, '=')) {
            *is_searched = true;
            return word;
        }
    }
    return first;
}

/* Returns a descriptor, or -1 after saying why. */
static int open_program(struct checkup *checkup, const char *path, const char *check)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists || !S_ISREG(status.st_mode)) {
        checkup_failure(checkup, check, "Install it, or correct the path.", "%s: %s", path,
                        exists ? "not a regular file" : strerror(errno));
        return -1;
    }
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        checkup_limit(checkup, check, "Make it readable, or use sudo.",
                      "%s cannot be read, so it is not checked and its functions get no names",
                      path);
    return fd;
}

void checkup_program(struct checkup *checkup, const char *name)
{
    char path[PATH_MAX], head[SCRIPT_HEAD_BYTES + 1];
    bool is_searched = true;

    for (int depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++) {
        if (!is_searched || !executable_search(name, getenv("PATH"), path, sizeof path))
            snprintf(path, sizeof path, "%s", name);
        const char *const check = depth == 0 ? "file" : "interpreter";
        const int fd = open_program(checkup, path, check);
        if (fd < 0)
            return;
        checkup_ok(checkup, check, "%s", path);

        memset(head, 0, sizeof head);
        const bool is_script = read(fd, head, SCRIPT_HEAD_BYTES) >= 2 && memcmp(head, "#!", 2) == 0;
        char real[PATH_MAX];
        if (!is_script)
            check_elf(checkup, fd, path, realpath(path, real) ?: path, 0);
        close(fd);
        if (!is_script)
            return;
        if (access(path, X_OK) != 0)
            checkup_failure(checkup, "script", "Allow it with chmod +x.", "not executable");
        else if (depth == 0)
            checkup_limit(checkup, "script",
                          "For the script's own functions, have its runtime write a perf map.",
                          "stacks will show its interpreter's native functions");
        is_searched = false;
        name = find_interpreter(head, &is_searched);
    }
    checkup_failure(checkup, "interpreter", "Name a real program after #!.",
                    "scripts name one another more than %d deep", MAX_SCRIPT_DEPTH);
}

static void check_tracing(struct checkup *checkup, pid_t pid)
{
    const int memory = procfs_open(pid, "mem");
    if (memory >= 0) {
        close(memory);
        checkup_ok(checkup, "tracing", "you may read its threads");
        return;
    }
    struct wick_error err;
    remote_explain_denial(pid, &err);
    checkup_limit(checkup, "tracing", "Do that for the stacks of sleeping threads.", "%s",
                  err.message);
}

void checkup_process(struct checkup *checkup, pid_t pid, bool is_profiled)
{
    const char state = procfs_state(pid);
    if (state == 0) {
        checkup_failure(checkup, "process", "Check the pid. For a file, write ./NAME.",
                        "there is no process %d, or /proc hides it", pid);
        return;
    }
    char short_name[ARENA_NAME_BYTES];
    struct wick_error err;
    if (is_profiled) {
        checkup_ok(checkup, "process", "being profiled");
    } else if (attach_check(pid, short_name, &err) == WICK_OK) {
        checkup_limit(checkup, "process", "For memory and locks, start it with `wick run`.",
                      "not being profiled; `wick attach %d` can join it", pid);
    } else {
        checkup_failure(checkup, "process", "Do that, or start it with `wick run`.", "%s",
                        err.message);
        return;
    }

    check_tracing(checkup, pid);
    if (procfs_status_number(pid, "Seccomp") > 0)
        checkup_limit(checkup, "seccomp", "Run `wick doctor` under the same filter.",
                      "it has a filter, which cannot be examined from outside");
    checkup_limits(checkup, pid);

    char link[32], name[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    const int fd = readlink(link, name, sizeof name - 1) > 0 ? procfs_open(pid, "exe") : -1;
    if (fd < 0) {
        checkup_limit(checkup, "file", "Name its program instead, or use sudo.",
                      "cannot read %s: %s", link, strerror(errno));
        return;
    }
    checkup_ok(checkup, "file", "%s", name);
    check_elf(checkup, fd, link, name, pid);
    close(fd);
}
