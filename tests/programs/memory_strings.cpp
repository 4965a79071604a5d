// Blocks that the executable allocates and a shared library frees, and the other way round.
#include "memory_truth.h"

#include <cstring>
#include <string>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is measured

SITE static void by_getline()
{
    static char text[5000];
    FILE *const file = fmemopen(memset(text, 'x', sizeof text), sizeof text, "r");
    size_t room = 100;
    char *line = static_cast<char *>(keep(malloc(room)));
    MUST(getline(&line, &room, file) == sizeof text);
    fclose(file);
    report_live(__func__, 1, room);
}

SITE static void by_string()
{
    static auto *const text = new std::string(100, 'x');
    text->reserve(100000);
    printf("heap inuse_space %s %zu\n", __func__, sizeof(std::string) + text->capacity() + 1);
}

int main()
{
    printf("heap inuse_space nowhere 0\n"); // Makes stdout's buffer, outside any way.
    by_getline();
    by_string();
}

// NOLINTEND(clang-analyzer-unix.Malloc)
