#include "probe/process/arguments.h"

#include "probe/probe.h"

static bool ends_word(char letter)
{
    return letter == '\0' || letter == ' ' || letter == '=';
}

void arguments_remember(int argc, char *const *argv)
{
    struct argument_hashes *const words = &probe.arguments;
    words->count = 1; /* The program's name is no secret, and has no hash. */
    for (int i = 1; i < argc; i++) {
        for (const char *word = argv[i], *end; *word; word = end + (*end != '\0')) {
            for (end = word; !ends_word(*end);)
                end++;
            if (words->count++ == ARENA_ARGUMENT_WORDS)
                return;
            words->hashes[words->count - 1] = argument_hash(word, (size_t)(end - word));
        }
    }
}
