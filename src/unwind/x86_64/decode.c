#include "unwind/x86_64/decode.h"

#include "unwind/cursor.h"

/* What follows each opcode byte, sixteen to a row:
 *   .  nothing       b  1 byte     z  2 or 4 bytes      m  ModRM
 *   x  invalid       w  2 bytes    v  2, 4 or 8 bytes   B  ModRM, then b
 *   e  3 bytes       d  4 bytes    o  an address        Z  ModRM, then z
 *   g  ModRM, then b or z if it is a `test` */
/* clang-format off */
static const char OPERANDS[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "x.xx..gg......mm"
    /* After 0F: */
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct prefixes {
    uint8_t rex;
    bool short_operand, short_address;
};

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct cursor *code, struct prefixes *prefixes)
{
    for (;;) {
        uint8_t byte = cursor_byte(code);

        switch (byte) {
        case 0x40 ... 0x4f:
            prefixes->rex = byte;
            break;
        case 0x26:
        case 0x2e:
        case 0x36:
        case 0x3e:
        case 0x64 ... 0x67:
        case 0xf0:
        case 0xf2:
        case 0xf3:
            prefixes->short_operand |= byte == 0x66;
            prefixes->short_address |= byte == 0x67;
            prefixes->rex = 0;
            break;
        default:
            return byte;
        }
    }
}

/* Reads the rest of a VEX, XOP or EVEX prefix, and returns the opcode map. */
static unsigned read_vector_prefix(struct cursor *code, uint8_t first, struct prefixes *prefixes)
{
    uint8_t second = cursor_byte(code);

    prefixes->rex = (uint8_t)~second >> 5;
    if (first == 0xc5) {
        prefixes->rex &= REX_R;
        return 1;
    }
    cursor_take(code, first == 0x62 ? 2 : 1);
    unsigned map = second & (first == 0x62 ? 7 : 31);
    if (map == 0)
        cursor_fail(code);
    return map;
}

static unsigned read_opcode(struct cursor *code, struct prefixes *prefixes, bool *is_vector)
{
    uint8_t byte = read_prefixes(code, prefixes);
    bool is_xop = byte == 0x8f && cursor_left(code) > 0 && (*code->at & 31) >= 8;

    *is_vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62 || is_xop;
    if (*is_vector) {
        unsigned map = read_vector_prefix(code, byte, prefixes);
        return map << 8 | cursor_byte(code);
    }
    if (byte != 0x0f)
        return byte;
    byte = cursor_byte(code);
    if (byte == 0x38 || byte == 0x3a)
        return (byte == 0x38 ? 0x200U : 0x300U) | cursor_byte(code);
    return 0x100U | byte;
}

static char operands_of(unsigned opcode)
{
    unsigned map = opcode >> 8;

    if (map <= 1)
        return OPERANDS[opcode];
    if (map == 3 || map == 8)
        return 'B';
    return map == 10 ? 'Z' : 'm';
}

static void read_modrm(struct cursor *code, uint8_t rex, struct x86_instruction *instruction)
{
    uint8_t modrm = cursor_byte(code);
    unsigned mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;

    instruction->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
    instruction->is_memory = mode != 3;
    if (has_sib) {
        uint8_t sib = cursor_byte(code);
        instruction->is_indexed = (sib >> 3 & 7) != 4 || rex & REX_X;
        base = sib & 7;
    }
    instruction->rm = (uint8_t)(base | (rex & REX_B ? 8 : 0));
    if (mode == 0 && base == 5) {
        instruction->rm = has_sib ? X86_NO_REGISTER : X86_RIP;
        mode = 2;
    }
    if (mode == 1)
        instruction->displacement = (int32_t)cursor_signed(code, 1);
    else if (mode == 2)
        instruction->displacement = (int32_t)cursor_signed(code, 4);
}

static size_t immediate_size(char operands, const struct prefixes *prefixes,
                             const struct x86_instruction *instruction)
{
    size_t full = prefixes->short_operand && !instruction->is_wide ? 2 : 4;

    switch (operands) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return instruction->is_wide ? 8 : full;
    case 'o':
        return prefixes->short_address ? 4 : 8;
    case 'g':
        if ((instruction->reg & 7) > 1)
            return 0;
        return instruction->opcode & 1 ? full : 1;
    default:
        return 0;
    }
}

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction)
{
    struct cursor cursor = {code, code + (size < X86_MAX_LENGTH ? size : X86_MAX_LENGTH), false};
    struct prefixes prefixes = {0};

    *instruction = (struct x86_instruction){0};
    instruction->opcode = (uint16_t)read_opcode(&cursor, &prefixes, &instruction->is_vector);
    instruction->has_rex = prefixes.rex != 0;
    instruction->is_wide = prefixes.rex & REX_W;

    char operands = operands_of(instruction->opcode);
    if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 'g')
        read_modrm(&cursor, prefixes.rex, instruction);
    else
        instruction->rm = (instruction->opcode & 7) | (prefixes.rex & REX_B ? 8 : 0);
    instruction->immediate =
        (int64_t)cursor_signed(&cursor, immediate_size(operands, &prefixes, instruction));
    instruction->length = (uint8_t)(cursor.at - code);
    return operands != 'x' && !cursor.failed;
}

enum x86_flow x86_flow_of(const struct x86_instruction *instruction)
{
    static const enum x86_flow GROUP_FF[8] = {
        [2] = X86_CALL, [3] = X86_STOP, [4] = X86_INDIRECT_JUMP, [5] = X86_STOP, [7] = X86_STOP};

    switch (instruction->opcode) {
    case 0xc2:
    case 0xc3:
        return X86_RETURN;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        return X86_BRANCH;
    case 0xe9:
    case 0xeb:
        return X86_JUMP;
    case 0xe8:
        return X86_CALL;
    case 0xff:
        return GROUP_FF[instruction->reg & 7];
    case 0xca ... 0xcc: /* far returns, int3 */
    case 0xcf:          /* iret */
    case 0xf4:          /* hlt */
    case 0x10b:         /* ud2 */
    case 0x1b9:         /* ud1 */
        return X86_STOP;
    case 0x00: /* Two zero bytes are padding. */
        return instruction->is_memory && !instruction->rm && !instruction->reg ? X86_STOP
                                                                               : X86_NEXT;
    default:
        return X86_NEXT;
    }
}
