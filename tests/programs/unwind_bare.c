/* Steps through code with no unwind tables: assembly, generated code, and lld's PLT. */
#include <alloca.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unwind_stepper.h"

typedef void bare_function(void (*callback)(void));

bare_function bare_loop, bare_popped_sp, bare_saved_sp, bare_sp_in_register, bare_noreturn,
    bare_switch, bare_tail_call, bare_framed_interpreter, bare_frameless_interpreter,
    bare_false_table, bare_jit, bare_jit_end;
void _init(void), _fini(void);

static bare_function *subject;
static volatile size_t sink = 16;

static void callback(void)
{
    __asm__ volatile("xor %%ebx, %%ebx" : : : "rbx");
    sink++;
}

/* Its frame is found through rbp, so that must come back intact. */
static void call_subject(void)
{
    __asm__ volatile("" : : "r"(alloca(sink % 64 + 1)) : "memory");
    subject(callback);
    sink++;
}

static void step(const char *name, bare_function *function)
{
    subject = function;
    stepper_run(name, ask_shadow_stack, call_subject);
}

static void runtime_stubs(void)
{
    _init();
    _fini();
    sink += getppid() > 0;
}

int main(void)
{
    size_t size = (size_t)((char *)bare_jit_end - (char *)bare_jit);
    void *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (code == MAP_FAILED)
        return 1;
    memcpy(code, (const void *)bare_jit, size);
    if (mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
        return 1;
    step("loop", bare_loop);
    step("popped_sp", bare_popped_sp);
    step("saved_sp", bare_saved_sp);
    step("sp_in_register", bare_sp_in_register);
    step("noreturn", bare_noreturn);
    step("switch", bare_switch);
    step("tail_call", bare_tail_call);
    step("framed_interpreter", bare_framed_interpreter);
    step("frameless_interpreter", bare_frameless_interpreter);
    step("false_table", bare_false_table);
    step("jit", (bare_function *)code);
    stepper_run("runtime_stubs", ask_shadow_stack, runtime_stubs);
    return 0;
}
