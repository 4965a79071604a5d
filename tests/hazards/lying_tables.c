/* Runs hand-written assembly whose unwind tables are wrong. Nothing throws through it, so that
 * harms nobody but an unwinder which trusts them. x86-64 only. */
#include "hazard.h"

#ifdef __x86_64__
/* Defines a function that keeps `datum` in rbp while it counts `rounds` down under the rules. */
#define LIAR(name, rules)                                                  \
    void name(uintptr_t datum, unsigned long rounds);                      \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\npush %rbp\nmov %rdi, %rbp\n" rules "\n"       \
            "1: dec %rsi\njnz 1b\npop %rbp\nret\n"                         \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

LIAR(forgets_a_push, "");
LIAR(frame_in_datum, ".cfi_def_cfa %rbp, 16\n.cfi_offset %rbp, -16");
LIAR(frame_far_away, ".cfi_def_cfa_offset 0x7ffffff0");
LIAR(calls_itself, ".cfi_def_cfa_offset 0\n.cfi_same_value %rip");
LIAR(returns_to_datum, ".cfi_register %rip, %rbp");
/* DW_CFA_def_cfa_expression: *rbp; a jump to itself; 1 / 0; a pop from the empty stack. */
LIAR(reads_datum, ".cfi_escape 0x0f, 3, 0x76, 0, 0x06");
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
    uintptr_t edge = (uintptr_t)map_guarded(4096) + 4096;
    uintptr_t loop[2] = {(uintptr_t)loop, (uintptr_t)frame_in_datum + 6};
    const uintptr_t data[] = {
        0, UINTPTR_MAX - 7, 1ULL << 63, edge, edge - 12, (uintptr_t)loop, map_past_end_of_file()};

    for (double end = now() + 0.7; now() < end;)
        for (int i = 0; i < COUNT(liars) * COUNT(data); i++)
            liars[i / COUNT(data)](data[i % COUNT(data)], 300000);
    return pass();
}
#else
int main(void)
{
    skipped("not x86-64");
    compute(0.1);
    return pass();
}
#endif
