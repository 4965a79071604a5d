// All 8 forms of operator new and all 12 of operator delete: memory_new [BLOCKS_EACH].
// It is also built as a plugin.
#include "memory_truth.h"

#include <cstdint>
#include <new>

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): what stays live is what is measured

extern "C" __attribute__((weak)) int mi_version();

using std::nothrow;
constexpr auto wide = std::align_val_t(64);

WAY(plain, 1001, operator new(size), operator delete(block))
WAY(array, 1002, operator new[](size), operator delete[](block))
WAY(sized, 1003, operator new(size), operator delete(block, size))
WAY(sized_array, 1004, operator new[](size), operator delete[](block, size))
WAY(nothrow, 1005, operator new(size, nothrow), operator delete(block, nothrow))
WAY(nothrow_array, 1006, operator new[](size, nothrow), operator delete[](block, nothrow))
WAY(aligned, 1024, operator new(size, wide), operator delete(block, wide))
WAY(aligned_array, 1088, operator new[](size, wide), operator delete[](block, wide))
WAY(aligned_sized, 1152, operator new(size, wide), operator delete(block, size, wide))
WAY(aligned_sized_array, 1216, operator new[](size, wide), operator delete[](block, size, wide))
WAY(aligned_nothrow, 1280, operator new(size, wide, nothrow), operator delete(block, wide, nothrow))
WAY(aligned_nothrow_array,
    1344, operator new[](size, wide, nothrow), operator delete[](block, wide, nothrow))

static volatile size_t too_much = SIZE_MAX / 4;

static bool throws(void *(*allocate)())
{
    try {
        keep(allocate());
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

SITE static void by_failure()
{
    MUST(throws([] { return operator new(too_much); }));
    MUST(throws([] { return operator new[](too_much); }));
    MUST(throws([] { return operator new(too_much, wide); }));
    MUST(throws([] { return operator new[](too_much, wide); }));
    MUST(!keep(operator new(too_much, nothrow)) && !keep(operator new[](too_much, nothrow)));
    MUST(!keep(operator new(too_much, wide, nothrow)) &&
         !keep(operator new[](too_much, wide, nothrow)));
}

int main(int argc, char **argv)
{
    const size_t count = number_or(argc > 1 ? argv[1] : nullptr, 5);
    static void (*const ways[])(size_t) = {by_plain,           by_array,
                                           by_sized,           by_sized_array,
                                           by_nothrow,         by_nothrow_array,
                                           by_aligned,         by_aligned_array,
                                           by_aligned_sized,   by_aligned_sized_array,
                                           by_aligned_nothrow, by_aligned_nothrow_array};
    // In a plugin, the first exception makes the runtime's thread-local data, which stays.
    throws([]() -> void * { throw std::bad_alloc(); });
    report_live("by_failure", 0, 0);
    if (!mi_version) // Built as C, mimalloc aborts instead of throwing.
        by_failure();
    for (const auto way : ways)
        way(count);
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
