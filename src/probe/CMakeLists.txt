add_library(wick_probe SHARED cpu.c environment.c exec.c handler.c host_handler.c modules.c overdue.c
                              probe.c real.c
                              seccomp.c signal_actions.c signal_mask.c signal_stack.c signal_waits.c stack.c
                              system_calls.c thread_name.c threads.c)
target_link_libraries(wick_probe PRIVATE wick_arena wick_unwind)
set_target_properties(wick_probe PROPERTIES OUTPUT_NAME wick SOVERSION 0)

# Hooks rely on tail calls, whatever the build type. They define functions that glibc's headers
# would otherwise declare non-null, deprecated or fortified.
target_compile_options(wick_probe PRIVATE -O2 -fno-plt -fno-delete-null-pointer-checks
                                          -U_FORTIFY_SOURCE -Wno-deprecated-declarations)
# now: lazy binding would run the loader in a signal handler.
target_link_options(wick_probe PRIVATE LINKER:-z,now,-z,initfirst,-z,nodelete,-z,defs
                                       LINKER:-Bsymbolic-functions,--as-needed)
