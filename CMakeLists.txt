cmake_minimum_required(VERSION 3.18)
project(wick VERSION 0.1.0 LANGUAGES C DESCRIPTION "The always-on profiler for native Linux programs")

option(WICK_WERROR "Treat compiler warnings as errors" OFF)
option(WICK_TESTS "Build the unit tests, under ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(PkgConfig REQUIRED)
include(cmake/modules.cmake)

add_compile_definitions(_GNU_SOURCE WICK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${WICK_WERROR}>:-Werror>)
include_directories(include src)

foreach(folder base unwind arena probe profile formats symbols collect export agent input report
               sql cli)
  add_subdirectory(src/${folder})
endforeach()

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
