wick_sources(sources)
add_library(wick_probe SHARED ${sources})
# Or the compiler would turn these functions into calls to themselves.
set_source_files_properties(bytes.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
target_link_libraries(wick_probe PRIVATE wick_protocol wick_unwind)
set_target_properties(wick_probe PROPERTIES OUTPUT_NAME wick SOVERSION 0)
wick_tell_layout(client/spawn.c)
wick_publish(wick_probe wick)

# Hooks work only if the loader meets this library before libc and any allocator. As an option it
# comes before every library on the line, and stays even if the program itself calls none of it.
# Its malloc would then leave the linker no reason to take that of a static allocator, but for -u.
set(link_first "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:wick::wick>,--pop-state,-u,malloc_usable_size")
target_link_options(wick_probe INTERFACE "$<BUILD_INTERFACE:${link_first}>")
set(WICK_LINK_FIRST "${link_first}" PARENT_SCOPE)

# Hooks rely on tail calls, whatever the build type. They define functions that glibc's headers
# would otherwise declare non-null, deprecated or fortified.
target_compile_options(wick_probe PRIVATE -O2 -fno-math-errno -fno-plt -fno-delete-null-pointer-checks
                                          -U_FORTIFY_SOURCE -Wno-deprecated-declarations)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # arch_enter_handler_below follows the probe's own frame records.
  target_compile_options(wick_probe PRIVATE -fno-omit-frame-pointer)
endif()
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/${CMAKE_SYSTEM_PROCESSOR}/versions.map)
# now: lazy binding would run the loader in a signal handler. sort-section: for PROBE_TABLE.
target_link_options(wick_probe PRIVATE LINKER:-z,now,-z,initfirst,-z,nodelete,-z,defs
                                       LINKER:-Bsymbolic-functions,--as-needed,--sort-section=name
                                       LINKER:--version-script=${versions})

# Unit tests can reach only the probe's headers: its hooks would stand in front of the sanitizers'.
if(WICK_TESTS)
  add_library(wick_probe_sanitized INTERFACE)
  target_link_libraries(wick_probe_sanitized INTERFACE wick_arena_sanitized)
endif()
