#include "protocol/attachment.h"

#include "sys/raw_syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE };

/* `call` is SYS_pread64 or SYS_pwrite64. */
static int transfer(long call, int fd, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const long step = raw_syscall(call, fd, data + done, size - done, done);
        if (step > 0)
            done += (size_t)step;
        else if (step != -EINTR)
            return step < 0 ? (int)step : -EIO;
    }
    return 0;
}

int attachment_create(void)
{
    return (int)raw_syscall(SYS_memfd_create, "wick-data", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

int attachment_fill(int fd, const void *data, size_t size)
{
    struct rlimit limit = {0};
    if (size > ATTACHMENT_MAX_BYTES)
        return -EMSGSIZE;
    if (raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 || limit.rlim_cur < size)
        return -EFBIG;
    return transfer(SYS_pwrite64, fd, data, size)
               ?: (int)raw_syscall(SYS_fcntl, fd, F_ADD_SEALS, SEALS | F_SEAL_SEAL);
}

/* Only a memfd has seals. It is copied, since reading a mapping of huge pages can fault. */
int attachment_read(int fd, struct wick_bytes *bytes)
{
    struct stat status = {0};
    *bytes = (struct wick_bytes){0};
    const long seals = raw_syscall(SYS_fcntl, fd, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS ||
        raw_syscall(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) != 0 || status.st_size <= 0)
        return -EBADMSG;
    if (status.st_size > ATTACHMENT_MAX_BYTES)
        return -EMSGSIZE;

    const long mapped = raw_syscall(SYS_mmap, NULL, status.st_size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw_failed(mapped))
        return (int)mapped;
    *bytes = (struct wick_bytes){(const void *)mapped, (size_t)status.st_size};
    const int result = transfer(SYS_pread64, fd, bytes->data, bytes->size);
    if (result != 0)
        attachment_free(bytes);
    return result;
}

void attachment_free(struct wick_bytes *bytes)
{
    if (bytes->data)
        raw_syscall(SYS_munmap, bytes->data, bytes->size);
    *bytes = (struct wick_bytes){0};
}
