/* Reads instructions in hex, one to a line, and prints those whose length the decoder gets wrong.
 */
#include <stdio.h>
#include <stdlib.h>

#include "unwind/x86_64/decode.h"

int main(void)
{
    char line[256];

    while (fgets(line, sizeof line, stdin)) {
        uint8_t code[2 * X86_MAX_LENGTH] = {0};
        struct x86_instruction instruction;
        size_t length = 0;

        for (char *at = line; *at != '\n' && length < sizeof code;)
            code[length++] = (uint8_t)strtoul(at, &at, 16);
        if (!x86_decode(code, sizeof code, &instruction) || instruction.length != length)
            fputs(line, stdout);
    }
    return 0;
}
