/* Inflates a gzip file into memory and does nothing else: the least that any report must do. */
#include <libdeflate.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Reads standard input, which is a file of one gzip member. */
int main(void)
{
    struct stat file;
    uint32_t size;
    if (fstat(0, &file) != 0 || file.st_size < (off_t)sizeof size)
        return 1;
    const char *const bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, 0, 0);
    if (bytes == MAP_FAILED)
        return 1;
    memcpy(&size, bytes + file.st_size - sizeof size, sizeof size);
    void *const out = malloc(size);
    struct libdeflate_decompressor *const decompressor = libdeflate_alloc_decompressor();
    const int failed = !out || !decompressor ||
                       libdeflate_gzip_decompress(decompressor, bytes, (size_t)file.st_size, out,
                                                  size, NULL) != LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    free(out);
    return failed;
}
