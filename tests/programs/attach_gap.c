/* attach_gap.c: runs code that it has mapped between its own headers and its text. Link it with
 * segments aligned to 2 MiB. */
#include <string.h>
#include <sys/mman.h>

extern char program_start[] __asm__("__ehdr_start");

int main(void)
{
    /* dec %rdi; jnz back; ret */
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *const page = mmap(program_start + (1 << 20), 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (page == MAP_FAILED)
        return 1;
    memcpy(page, count_down, sizeof count_down);
    ((void (*)(long))page)(2000000000);
    return 0;
}
