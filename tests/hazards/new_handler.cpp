// A new_handler that allocates, frees and throws inside operator new, which must call it until it
// gives up.
#include "hazard.h"
#include <new>

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot see through `keep`

static volatile size_t too_much = SIZE_MAX / 4;
static int calls;

static void try_twice()
{
    delete[] static_cast<char *>(keep(new char[600000]));
    if (++calls == 2)
        throw std::bad_alloc();
}

static void must_throw(void *(*allocate)())
{
    calls = 0;
    try {
        keep(allocate());
    } catch (const std::bad_alloc &) {
        CHECK(calls == 2, "the handler was called %d times", calls);
        return;
    }
    CHECK(false, "operator new did not throw");
}

int main()
{
    std::set_new_handler(try_twice);
    for (const double end = now() + 0.3; now() < end;) {
        must_throw([] { return operator new(too_much); });
#ifdef __cpp_aligned_new
        must_throw([] { return operator new[](too_much, std::align_val_t(64)); });
#endif
        calls = 0;
        MUST(keep(operator new(too_much, std::nothrow)) == nullptr && calls == 2);
        work(0.001);
    }
    return pass();
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
