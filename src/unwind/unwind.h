/* unwind.h: registers and a memory reader in, return addresses out.
 *
 * Everything here is async-signal-safe: no lock, allocation, system call or global state. Unwind
 * tables and stacks may hold any bytes at all; a walk then ends early, and never faults or loops.
 */
#ifndef WICK_UNWIND_UNWIND_H
#define WICK_UNWIND_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* A frame is a module's id above an address relative to that module's bias (an ELF virtual
 * address). Id 0 means code in no module, and the address is then absolute. The address of a
 * caller is its return address less one, so that it lies inside the call. The frame 0 is a
 * caller that could not be identified, in a walk that began without the link register. */
enum { UNWIND_ADDRESS_BITS = 48 };

static inline uint64_t unwind_frame(uint16_t module_id, uint64_t address)
{
    return (uint64_t)module_id << UNWIND_ADDRESS_BITS |
           (address & ((UINT64_C(1) << UNWIND_ADDRESS_BITS) - 1));
}

enum { UNWIND_REGISTER_COUNT = 32 };

/* DWARF's numbers for the frame and stack pointers. A walk needs only pc and sp to be known. */
#if defined(__x86_64__)
enum { UNWIND_FP = 6, UNWIND_SP = 7 };
#elif defined(__aarch64__)
enum { UNWIND_FP = 29, UNWIND_SP = 31 };
#else
#error "The unwinder supports x86-64 and aarch64 only."
#endif

struct unwind_registers {
    uint64_t pc;
    uint64_t values[UNWIND_REGISTER_COUNT]; /* By DWARF register number. */
    uint32_t known;                         /* Bit n is set if values[n] is known. */
};

/* One loaded ELF object. */
struct unwind_module {
    uint64_t start, end; /* The addresses it covers. */
    uint64_t bias;       /* A run-time address less the ELF virtual address. */
    /* The loaded segment that holds .eh_frame_hdr and .eh_frame, readable throughout, and the
     * run-time address of its first byte. NULL if the module has no tables. */
    const uint8_t *tables;
    size_t tables_size;
    uint64_t tables_address;
    uint64_t eh_frame_hdr; /* A run-time address. */
    uint16_t id;           /* Not 0. Equal ids mean equal bytes, wherever they are loaded. */
};

/* Rules already worked out, by frame. Zeroed memory is an empty cache. Any number of threads and
 * handlers may share one, and a copy made by fork at any moment is valid. */
enum { UNWIND_CACHE_BYTES = 256 * 1024, UNWIND_RECENT_PAGES = 16, UNWIND_RECENT_WORDS = 512 };
struct unwind_cache {
    struct unwind_recent {
        _Alignas(64) _Atomic uint64_t words[UNWIND_RECENT_WORDS];
    } recent[UNWIND_RECENT_PAGES]; /* Chosen by the thread's `direct_end`. */
    _Atomic uint64_t words[UNWIND_CACHE_BYTES / 8];
    /* A bit for each page of `words`. One that is read before it is written faults twice. */
    _Atomic uint64_t written_pages;
};

/* The address space being walked. */
struct unwind_space {
    /* Returns the module that holds `pc`, or NULL. The result must stay valid until the next call.
     * `guessed` says that some step so far was made without tables, so `pc` may be garbage. */
    const struct unwind_module *(*find_module)(void *context, uint64_t pc, bool guessed);
    /* Copies memory, code included, or returns false. Never faults, and may be slow. */
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
    /* Stack memory that the walk may load directly, until its first guess. May be empty. */
    uint64_t direct_start, direct_end;
    /* A walk that can go no further with its stack pointer in this range has reached the root:
     * the loader's entry code has no tables. May be empty. */
    uint64_t root_start, root_end;
    struct unwind_cache *cache;
    /* For walks that start without fp: a second cache, of how far above sp it lies. May be NULL. */
    struct unwind_cache *frame_sizes;
    uint64_t *stack_pointers; /* Gets that of each frame. May be NULL. */
};

/* Why a walk ended. Anything but UNWIND_ROOT is a truncated stack. */
enum unwind_end {
    UNWIND_ROOT,       /* The outermost frame of a thread or coroutine. */
    UNWIND_TOO_DEEP,   /* The caller's array is full. */
    UNWIND_NO_RULE,    /* No table, and no trustworthy way on without one. */
    UNWIND_BAD_MEMORY, /* A rule led to unreadable memory, or not up the stack. */
};

struct unwind_result {
    size_t n_frames; /* At least 1. */
    enum unwind_end end;
};

/* Takes the registers of the code that a signal interrupted. */
void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context);

/* Writes up to `max_frames` (at least 1) frames, leaf first. Uses under 4 KiB of stack. */
struct unwind_result unwind_stack(const struct unwind_space *space,
                                  const struct unwind_registers *registers, uint64_t *frames,
                                  size_t max_frames);

struct unwind_function {
    uint64_t start, end;
};

/* The function that the call before a return address leads to, through any PLT. Zero for a call
 * through a register, or to code with no table. */
struct unwind_function unwind_find_callee(const struct unwind_space *space,
                                          uint64_t return_address);

/* The rule last used at each place on one thread's stack, by sp. The processor can step by it
 * before the return address that confirms it has arrived, so frames overlap. Zeroed memory is
 * empty. One walk at a time. */
enum { UNWIND_PLACES = 256 };
struct unwind_places {
    struct unwind_place {
        uint64_t key;
        uint32_t rule;
    } at[UNWIND_PLACES];
};

/* The same frames, if cached rules and direct loads lead all the way to the root. Returns how many,
 * or else 0. It never calls `read`, and uses little stack. */
size_t unwind_stack_cached(const struct unwind_space *space, struct unwind_places *places,
                           const struct unwind_registers *registers, uint64_t *frames,
                           size_t max_frames);

#endif
