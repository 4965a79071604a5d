cmake_minimum_required(VERSION 3.18)
project(wick VERSION 0.1.0 LANGUAGES C DESCRIPTION "The always-on profiler for native Linux programs")

string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" WICK_IS_TOP_LEVEL)

option(WICK_WERROR "Treat compiler warnings as errors" OFF)
option(WICK_TESTS "Build the unit tests, under ASan and UBSan" OFF)
option(WICK_PROBE_ONLY "Build only libwick.so, which needs nothing but libc" OFF)
option(WICK_INSTALL "Give wick's files to cmake --install" ${WICK_IS_TOP_LEVEL})

include(cmake/settings.cmake)
include(cmake/layout.cmake)
if(WICK_TESTS OR NOT WICK_PROBE_ONLY)
  find_package(PkgConfig REQUIRED)
endif()
if(NOT WICK_PROBE_ONLY)
  # Such names are global, so each starts with WICK_ to stay clear of a parent project's.
  pkg_check_modules(WICK_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
endif()
include(cmake/modules.cmake)

add_compile_definitions(_GNU_SOURCE WICK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${WICK_WERROR}>:-Werror>)
include_directories(include src)

set(folders sys unwind interpreters arena protocol probe wrap)
if(NOT WICK_PROBE_ONLY)
  list(APPEND folders base http proc profile times formats symbols binaries remote collect store
       upload agent launch doctor input report selection viewer sql cli)
endif()
foreach(folder ${folders})
  add_subdirectory(src/${folder})
endforeach()

if(WICK_INSTALL)
  include(cmake/install.cmake)
endif()

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
