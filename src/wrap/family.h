/* family.h: makes one member of libwick-wrap.a, from the list FAMILY(X) of X(name, shape).
 *
 * The linker takes a member only if the program calls one of its functions, and then needs them
 * all. So a family holds what every version of an allocator has. CMakeLists.txt reads the lists for
 * its --wrap options. Nothing here needs libwick.so: without it, a wrapper only jumps on. */
#ifndef WICK_WRAP_FAMILY_H
#define WICK_WRAP_FAMILY_H

#include <dlfcn.h>
#include <wick/heap.h>
#include <wick/wrap.h>

__attribute__((always_inline)) static inline void *
pass(uintptr_t a, uintptr_t b, uintptr_t c, struct wick_wrapped *self, enum wick_wrap_shape shape)
{
    const intptr_t offset = __atomic_load_n(&self->thread_offset, __ATOMIC_RELAXED);
    if (offset != 0) {
        struct wick_heap_thread *const thread =
            (void *)((char *)__builtin_thread_pointer() + offset);
        if (shape == WICK_LIKE_MALLOC && __builtin_expect(a < thread->bytes_to_sample, 1))
            thread->bytes_to_sample -= a;
        else if (shape != WICK_LIKE_FREE || __builtin_expect(wick_heap_may_hold(thread, a), 0))
            return __atomic_load_n(&self->hook, __ATOMIC_RELAXED)(a, b, c, self);
    }
    return __atomic_load_n(&self->next, __ATOMIC_RELAXED)(a, b, c, self);
}

#define DEFINE(function, like)                                                     \
    __attribute__((visibility("default"))) wick_wrap_function __real_##function;   \
    void *__wrap_##function(uintptr_t a, uintptr_t b, uintptr_t c);                \
    static struct wick_wrapped wrapped_##function = {.next = __real_##function,    \
                                                     .hook = __real_##function,    \
                                                     .real = __real_##function,    \
                                                     .wrapper = __wrap_##function, \
                                                     .name = #function,            \
                                                     .shape = WICK_LIKE_##like};   \
    void *__wrap_##function(uintptr_t a, uintptr_t b, uintptr_t c)                 \
    {                                                                              \
        return pass(a, b, c, &wrapped_##function, WICK_LIKE_##like);               \
    }
#define ADDRESS(name, shape) &wrapped_##name,

FAMILY(DEFINE)

/* Before the program's own constructors. */
__attribute__((constructor(101))) static void present(void)
{
    static struct wick_wrapped *const functions[] = {FAMILY(ADDRESS)};
    __typeof__(wick_heap_wrap) *const wrap = dlsym(RTLD_DEFAULT, "wick_heap_wrap");
    if (wrap)
        wrap(functions, sizeof functions / sizeof(void *));
    else
        (void)dlerror(); /* The program must not find our failure there. */
}

#endif
