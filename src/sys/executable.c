#include "sys/executable.h"

#include "sys/image.h"
#include "sys/raw_syscall.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { HEAD_BYTES = 256, MAX_SCRIPT_DEPTH = 4, MAX_SEGMENTS = 64 };

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
    return raw_syscall(SYS_pread64, fd, out, size, offset) == (long)size;
}

static bool is_program(int directory, const char *path, struct stat *status)
{
    return raw_syscall(SYS_newfstatat, directory, path, status, AT_EMPTY_PATH) == 0 &&
           S_ISREG(status->st_mode) && (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

/* `fd` is negative for a file that may be run but not read. */
static bool gains_privilege(int fd, const struct stat *status)
{
    const long user = raw_syscall(SYS_getuid);
    const bool marked =
        ((status->st_mode & S_ISUID) && status->st_uid != user) ||
        ((status->st_mode & S_ISGID) && status->st_gid != raw_syscall(SYS_getgid)) ||
        (user != 0 && raw_syscall(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0);
    struct statfs mount = {0};
    if (!marked || raw_syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 1)
        return false;
    raw_syscall(SYS_fstatfs, fd, &mount);
    return !(mount.f_flags & ST_NOSUID);
}

static enum executable_kind inspect_elf(int fd, const Elf64_Ehdr *header, const char *path)
{
    static const char glibc_loader[] = "ld-linux";

    if (!image_is_native(header))
        return EXECUTABLE_FOREIGN;
    for (size_t i = 0; i < header->e_phnum && i < MAX_SEGMENTS; i++) {
        Elf64_Phdr segment = {0};
        char loader[HEAD_BYTES] = "";
        if (!read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
            break;
        if (segment.p_type != PT_INTERP)
            continue;
        if (segment.p_filesz >= sizeof loader ||
            !read_at(fd, loader, segment.p_filesz, segment.p_offset))
            return EXECUTABLE_DYNAMIC;
        return strstr(loader, glibc_loader) ? EXECUTABLE_DYNAMIC : EXECUTABLE_FOREIGN;
    }
    /* The loader can itself be run as a command. */
    return strstr(path, glibc_loader) ? EXECUTABLE_DYNAMIC : EXECUTABLE_STATIC;
}

enum executable_kind executable_inspect(int directory, const char *path)
{
    char interpreter[HEAD_BYTES + 1];

    for (int depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++) {
        struct stat status = {0};
        union {
            Elf64_Ehdr elf;
            char text[HEAD_BYTES + 1];
        } head = {.text = ""};
        if (!is_program(directory, path, &status))
            return EXECUTABLE_MISSING;

        const int fd =
            *path ? (int)raw_syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC) : directory;
        raw_syscall(SYS_pread64, fd, head.text, HEAD_BYTES, 0);
        const bool script = head.text[0] == '#' && head.text[1] == '!';
        enum executable_kind kind = EXECUTABLE_DYNAMIC;
        if (memcmp(head.text, ELFMAG, SELFMAG) == 0)
            kind = inspect_elf(fd, &head.elf, path);
        if (!script && kind == EXECUTABLE_DYNAMIC && gains_privilege(fd, &status))
            kind = EXECUTABLE_PRIVILEGED;
        if (*path && fd >= 0)
            raw_syscall(SYS_close, fd);
        if (!script)
            return kind;

        const char *const name = head.text + 2 + strspn(head.text + 2, " \t");
        *(char *)mempcpy(interpreter, name, strcspn(name, " \t\n")) = '\0';
        directory = AT_FDCWD;
        path = interpreter;
    }
    return EXECUTABLE_MISSING;
}

bool executable_search(const char *name, const char *search_path, char *found, size_t size)
{
    const size_t name_size = strlen(name) + 1;
    const char *folder = search_path ? search_path : "/bin:/usr/bin";
    if (strchr(name, '/'))
        folder = "";

    for (;; folder++) {
        const size_t length = strcspn(folder, ":");
        struct stat status = {0};
        if (length + 1 + name_size <= size) {
            char *end = mempcpy(found, folder, length);
            if (length > 0)
                *end++ = '/';
            memcpy(end, name, name_size);
            if (is_program(AT_FDCWD, found, &status))
                return true;
        }
        folder += length;
        if (*folder == '\0')
            return false;
    }
}
