/* Runs hand-written assembly whose unwind tables are wrong. Nothing throws through it, so that
 * harms nobody but an unwinder which trusts them. */
#include "hazard.h"

#ifdef __x86_64__
#define ENTER "push %rbp\nmov %rdi, %rbp\n"
#define COUNT_AND_LEAVE "1: dec %rsi\njnz 1b\npop %rbp\nret\n"
#define FP "6" /* DWARF's numbers. */
#define RETURN "16"
#else
#define ENTER "stp x29, x30, [sp, -16]!\nmov x29, x0\nmov x30, x0\n"
#define COUNT_AND_LEAVE "1: subs x1, x1, 1\nb.ne 1b\nldp x29, x30, [sp], 16\nret\n"
#define FP "29"
#define RETURN "30"
#endif

/* Defines a function that keeps `datum` in fp while it counts `rounds` down under the rules. */
#define LIAR(name, rules)                                                                    \
    void name(uintptr_t datum, unsigned long rounds);                                        \
    __asm__(".pushsection .text\n.type " #name ", %function\n" #name ":\n"                   \
            ".cfi_startproc\n" ENTER rules "\n" COUNT_AND_LEAVE ".cfi_endproc\n.size " #name \
            ", . - " #name "\n.popsection")

LIAR(forgets_a_push, "");
LIAR(frame_in_datum, ".cfi_def_cfa " FP ", 16\n.cfi_offset " FP ", -16");
LIAR(frame_far_away, ".cfi_def_cfa_offset 0x7ffffff0");
LIAR(calls_itself, ".cfi_def_cfa_offset 0\n.cfi_same_value " RETURN);
LIAR(returns_to_datum, ".cfi_register " RETURN ", " FP);
/* DW_CFA_def_cfa_expression: *fp; a jump to itself; 1 / 0; a pop from the empty stack. */
LIAR(reads_datum, ".cfi_escape 0x0f, 3, 0x70 + " FP ", 0, 0x06");
LIAR(never_ends, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
LIAR(divides_by_zero, ".cfi_escape 0x0f, 3, 0x31, 0x30, 0x1b");
LIAR(underflows, ".cfi_escape 0x0f, 2, 0x13, 0x13");

/* A readable mapping of an empty file: touching it raises SIGBUS. */
static uintptr_t map_past_end_of_file(void)
{
    void *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    MUST(page != MAP_FAILED);
    return (uintptr_t)page;
}

int main(void)
{
    void (*const liars[])(uintptr_t, unsigned long) = {
        forgets_a_push, frame_in_datum, frame_far_away,  calls_itself, returns_to_datum,
        reads_datum,    never_ends,     divides_by_zero, underflows};
    size_t page = (size_t)getpagesize();
    uintptr_t edge = (uintptr_t)map_guarded(page) + page;
    uintptr_t loop[2] = {(uintptr_t)loop, (uintptr_t)frame_in_datum + 6};
    const uintptr_t data[] = {
        0, UINTPTR_MAX - 7, 1ULL << 63, edge, edge - 12, (uintptr_t)loop, map_past_end_of_file()};

    for (double end = now() + 0.7; now() < end;)
        for (int i = 0; i < COUNT(liars) * COUNT(data); i++)
            liars[i / COUNT(data)](data[i % COUNT(data)], 300000);
    return pass();
}
