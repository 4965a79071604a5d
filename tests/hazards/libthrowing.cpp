// The C++ library that cpp_plugin loads. It gives whether operator new works and fails as it
// should.
#include "hazard.h"
#include <new>

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot see through `keep`

static volatile size_t too_much = SIZE_MAX / 4;

extern "C" int plugin_allocates()
{
    delete[] static_cast<char *>(keep(new char[100000]));
#ifdef __cpp_aligned_new
    operator delete(keep(operator new(256, std::align_val_t(256))), std::align_val_t(256));
#endif
    try {
        operator delete(keep(operator new(too_much)));
    } catch (const std::bad_alloc &) {
        return keep(operator new(too_much, std::nothrow)) == nullptr;
    }
    return 0;
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
