# A project of its own, since libFuzzer needs clang and instruments every library. See ./run.
cmake_minimum_required(VERSION 3.18)
project(wick_fuzz LANGUAGES C)

set(CMAKE_BUILD_TYPE Fuzz)
set(CMAKE_C_FLAGS_FUZZ "-O1 -gline-tables-only -fno-sanitize-recover=all")
add_compile_options(-fsanitize=fuzzer-no-link,address,undefined)
add_subdirectory(../.. wick EXCLUDE_FROM_ALL)

add_executable(fuzz_reader fuzz_reader.c)
target_compile_definitions(fuzz_reader PRIVATE _GNU_SOURCE)
target_include_directories(fuzz_reader PRIVATE ../../include ../../src)
target_link_libraries(fuzz_reader PRIVATE wick_formats)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer,address,undefined)

# Uninstrumented and small. The second has no symbol table or build id; the third, compressed DWARF 4.
set(sample_flags -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16
                 ${CMAKE_CURRENT_SOURCE_DIR}/sample.c)
add_custom_command(OUTPUT sample.so stripped.so packed.so DEPENDS sample.c
  COMMAND ${CMAKE_C_COMPILER} ${sample_flags} -g -Wl,--build-id -o sample.so
  COMMAND ${CMAKE_C_COMPILER} ${sample_flags} -s -Wl,--build-id=none,--hash-style=sysv -o stripped.so
  COMMAND ${CMAKE_C_COMPILER} ${sample_flags} -gdwarf-4 -gz=zlib -o packed.so)

# Only the files that the targets reach are taken from the larger folders, which keeps the build short.
set(reached agent/answer.c agent/control/program_captures.c agent/control/session.c
            agent/standby.c agent/unannounced.c agent/process_tree.c
            upload/spool/entry.c input/live_name.c)
list(TRANSFORM reached PREPEND ../../src/)
add_executable(fuzz_host fuzz_host.c forged_arena.c target_arena.c target_control.c target_elf.c
               target_messages.c target_perf_map.c target_spool.c target_unwind.c ${reached})
add_custom_target(samples DEPENDS sample.so stripped.so packed.so)
add_dependencies(fuzz_host samples)
target_compile_definitions(fuzz_host PRIVATE _GNU_SOURCE SAMPLES="${CMAKE_CURRENT_BINARY_DIR}/")
configure_file(seeds/pprof.pb pprof.pb COPYONLY)
target_include_directories(fuzz_host PRIVATE ../../include ../../src)
target_link_libraries(fuzz_host PRIVATE wick_collect m)
target_link_options(fuzz_host PRIVATE -fsanitize=fuzzer,address,undefined)
