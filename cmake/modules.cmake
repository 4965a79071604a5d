set(WICK_SANITIZE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)

# The C files of this folder and its subfolders, less those of other processors.
function(wick_sources variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  foreach(processor x86_64 aarch64)
    if(NOT processor STREQUAL CMAKE_SYSTEM_PROCESSOR)
      list(FILTER sources EXCLUDE REGEX "(^|/)${processor}/")
    endif()
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# wick_module(NAME [WITHOUT file...] [USES module...] [LIBRARIES library...])
# Makes the static library wick_NAME from a folder of src/, and for unit tests its twin
# wick_NAME_sanitized. USES lists the folders that it may call, as docs/architecture.md does.
function(wick_module name)
  cmake_parse_arguments(ARG "" "" "WITHOUT;USES;LIBRARIES" ${ARGN})
  wick_sources(sources)
  list(REMOVE_ITEM sources "" ${ARG_WITHOUT})
  list(TRANSFORM ARG_USES PREPEND wick_)
  add_library(wick_${name} STATIC ${sources})
  target_link_libraries(wick_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})

  if(WICK_TESTS)
    set(twin wick_${name}_sanitized)
    list(TRANSFORM ARG_USES APPEND _sanitized)
    add_library(${twin} STATIC EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${twin} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
    target_compile_options(${twin} PUBLIC ${WICK_SANITIZE} -Og -g1)
    target_link_options(${twin} PUBLIC ${WICK_SANITIZE})
    set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

# wick_use_headers(NAME [folder...])
# Gives a module, and those that use it, the headers of a library that is not linked.
function(wick_use_headers name)
  target_include_directories(wick_${name} SYSTEM PUBLIC ${ARGN})
  if(WICK_TESTS)
    target_include_directories(wick_${name}_sanitized SYSTEM PUBLIC ${ARGN})
  endif()
endfunction()

# wick_publish(TARGET NAME)
# Makes a library wick::NAME, both to a parent project and to find_package.
function(wick_publish target name)
  add_library(wick::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endfunction()
