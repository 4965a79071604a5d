#include "unwind/arch.h"
#include "unwind/fde.h"

struct unwind_function unwind_find_callee(const struct unwind_space *space, uint64_t return_address)
{
    struct walk walk = {.space = space, .guessed = true};
    const uint64_t target = arch_call_target(&walk, return_address);
    const struct unwind_module *module = target ? walk_module(&walk, target) : NULL;
    struct fde fde;
    return module && module->tables && fde_find(module, target, &fde) && fde.start == target
               ? (struct unwind_function){fde.start, fde.end}
               : (struct unwind_function){0};
}
