set(WICK_SANITIZE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)

# wick_module(NAME [SOURCES file...] [USES module...] [LIBRARIES library...])
# Makes the static library wick_NAME from a folder of src/, and for unit tests its twin
# wick_NAME_sanitized. SOURCES are by default all of the folder's. USES lists the folders that it may
# call, as docs/architecture.md does.
function(wick_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;LIBRARIES" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS *.c)
  endif()
  list(TRANSFORM ARG_USES PREPEND wick_)
  add_library(wick_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(wick_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})

  if(WICK_TESTS)
    set(twin wick_${name}_sanitized)
    list(TRANSFORM ARG_USES APPEND _sanitized)
    add_library(${twin} STATIC EXCLUDE_FROM_ALL ${ARG_SOURCES})
    target_link_libraries(${twin} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
    target_compile_options(${twin} PUBLIC ${WICK_SANITIZE} -O1)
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
# Makes a shared library wick::NAME, both to a parent project and to find_package.
function(wick_publish target name)
  add_library(wick::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endfunction()
