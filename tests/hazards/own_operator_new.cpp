// Replaces only the plain operator new and delete, with a header before each block. The other forms
// and the C++ library's own allocations must all come through them.
#include "hazard.h"
#include <new>
#include <stdexcept>

constexpr uint64_t mark = 0x600dfeed;
static long made, released;

NOINLINE void *operator new(size_t size)
{
    auto *const header = static_cast<uint64_t *>(malloc(size + 16));
    MUST(header);
    *header = mark;
    made++;
    return header + 2;
}

NOINLINE void operator delete(void *block) noexcept
{
    auto *const header = static_cast<uint64_t *>(keep(block)) - 2;
    CHECK(*header == mark, "operator delete got a block that operator new did not make");
    released++;
    free(header);
}

NOINLINE void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}

int main()
{
    for (const double end = now() + 0.3; now() < end;) {
        made = released = 0;
        delete static_cast<int *>(keep(new int));
        delete[] static_cast<char *>(keep(new char[100000]));
        operator delete(keep(operator new(50, std::nothrow)), std::nothrow);
        keep(const_cast<char *>(std::runtime_error("a text that the library copies").what()));
        CHECK(made == 4 && released == 4, "it made %ld blocks and released %ld", made, released);
    }
    return pass();
}
