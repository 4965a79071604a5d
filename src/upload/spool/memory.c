#include "upload/spool/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_FILES = 256, MAX_BYTES = 8 << 20 };

bool spool_memory_add(spool_memory *memory, const struct spool_name *name, const byte_vec *bytes)
{
    if (memory->count == MAX_FILES || spool_memory_bytes(memory) + bytes->count > MAX_BYTES)
        return false;
    const int fd = memfd_create("wick-upload", MFD_CLOEXEC);
    if (fd >= 0 && file_write_all(fd, bytes->items, bytes->count) &&
        vec_push(memory, (struct held_file){*name, bytes->count, fd}))
        return true;
    if (fd >= 0)
        close(fd);
    return false;
}

struct held_file *spool_memory_find(const spool_memory *memory, const struct spool_name *name)
{
    vec_for_each (file, memory)
        if (strcmp(file->name.text, name->text) == 0)
            return file;
    return NULL;
}

void spool_memory_remove(spool_memory *memory, struct held_file *file)
{
    close(file->fd);
    *file = memory->items[--memory->count];
}

uint64_t spool_memory_bytes(const spool_memory *memory)
{
    uint64_t bytes = 0;
    vec_for_each (file, memory)
        bytes += file->size;
    return bytes;
}

void spool_memory_free(spool_memory *memory)
{
    vec_for_each (file, memory)
        close(file->fd);
    vec_free(memory);
}
