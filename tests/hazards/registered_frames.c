/* Runs generated code whose unwind tables it registers with libgcc and soon takes back, as JITs do,
 * and unwinds through it. libgcc then takes a lock and allocates in each look-up. */
#include "hazard.h"
#include <unwind.h>

void __register_frame(void *tables);
void __deregister_frame(void *tables);

#ifdef __x86_64__
static const unsigned char code[] = {
    0x48, 0x83, 0xec, 0x18, /*    sub  $24,%rsp */
    0x48, 0xff, 0xce,       /* 1: dec  %rsi     */
    0x75, 0xfb,             /*    jnz  1b       */
    0xff, 0xd7,             /*    call *%rdi    */
    0x48, 0x83, 0xc4, 0x18, /*    add  $24,%rsp */
    0xc3,                   /*    ret           */
};
#define CIE 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1 /* cfa = rsp + 8; rip at cfa - 8 */
#define RULES 0x44, 0x0e, 32, 0x4b, 0x0e, 8        /* cfa = rsp + 32 between sub and add */
#else
static const uint32_t code[] = {
    0xf81f0ffe, /*    str  x30, [sp, -16]! */
    0xf1000421, /* 1: subs x1, x1, 1       */
    0x54ffffe1, /*    b.ne 1b              */
    0xd63f0000, /*    blr  x0              */
    0xf84107fe, /*    ldr  x30, [sp], 16   */
    0xd65f03c0, /*    ret                  */
};
#define CIE 1, 0, 4, 0x78, 30, 0x0c, 31, 0 /* cfa = sp */
#define RULES 0x41, 0x0e, 16, 0x9e, 2      /* cfa = sp + 16 and x30 at cfa - 16, after str */
#endif

struct __attribute__((packed, aligned(8))) tables {
    uint32_t cie_length, cie_id;
    unsigned char cie[16];
    uint32_t fde_length, distance_to_cie;
    uint64_t start, size;
    unsigned char rules[8];
    uint32_t end;
};

static __thread int has_reached_caller;
static void *run_generated(void *unused);

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *unused)
{
    (void)unused;
    has_reached_caller |= _Unwind_GetRegionStart(frame) == (uintptr_t)run_generated;
    return _URC_NO_REASON;
}

static void unwind(void)
{
    has_reached_caller = 0;
    _Unwind_Backtrace(look_at_frame, NULL);
    CHECK(has_reached_caller, "libgcc did not get through the generated code");
}

static NOINLINE void *run_generated(void *unused)
{
    size_t page = (size_t)getpagesize();
    for (double end = now() + 0.3; now() < end;) {
        void *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(memory != MAP_FAILED);
        memcpy(memory, code, sizeof code);
        __builtin___clear_cache(memory, (char *)memory + sizeof code);
        MUST(mprotect(memory, page, PROT_READ | PROT_EXEC) == 0);
        struct tables tables = {
            .cie_length = 20,
            .cie = {CIE},
            .fde_length = 28,
            .distance_to_cie = 28,
            .start = (uintptr_t)memory,
            .size = sizeof code,
            .rules = {RULES},
        };
        __register_frame(&tables);
        for (int i = 0; i < 10; i++)
            ((void (*)(void (*)(void), unsigned long))memory)(unwind, 10000);
        __deregister_frame(&tables);
        MUST(munmap(memory, page) == 0);
    }
    return unused;
}

int main(void)
{
    compute(0.05);
    pthread_t other = start(run_generated, NULL);
    run_generated(NULL);
    join(other);
    return pass();
}
