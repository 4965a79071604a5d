/* decode.h: splits one x86-64 instruction into its fields, up to AVX-512. */
#ifndef WICK_UNWIND_X86_64_DECODE_H
#define WICK_UNWIND_X86_64_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    X86_MAX_LENGTH = 15,
    X86_NO_REGISTER = 16,
    X86_RIP = 17,
};

/* Registers have the numbers of their encoding, which are not DWARF's. */
struct x86_instruction {
    int64_t immediate; /* Or a branch's distance. */
    int32_t displacement;
    uint16_t opcode; /* The map (1 for 0F, 2 for 0F38, 3 for 0F3A) above the opcode byte. */
    uint8_t length;
    uint8_t reg;
    uint8_t rm; /* A register, a memory operand's base, or the register in the opcode byte. */
    bool is_memory, is_indexed;
    bool is_wide; /* REX.W */
    bool has_rex, is_vector;
};

/* Returns false if the bytes are no instruction, or only the start of one. */
bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction);

/* Where control goes after an instruction. */
enum x86_flow {
    X86_NEXT,
    X86_CALL,
    X86_BRANCH, /* To the next instruction, or as X86_JUMP. */
    X86_JUMP,   /* `immediate` bytes on from the next instruction. */
    X86_INDIRECT_JUMP,
    X86_RETURN,
    X86_STOP, /* A trap, a far transfer or padding. */
};

enum x86_flow x86_flow_of(const struct x86_instruction *instruction);

#endif
