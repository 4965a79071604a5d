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
