wick_sources(sources)
add_library(wick_wrap STATIC ${sources})
set_target_properties(wick_wrap PROPERTIES OUTPUT_NAME wick-wrap
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
# A wrapper must end in a tail call. The archive is installed unstripped, so it names no source.
target_compile_options(wick_wrap PRIVATE -O2 -g0)
wick_publish(wick_wrap wrap)

# A wrapped call takes nothing from the allocator's archive, which comes before this one. So -u asks
# for a neighbour in each of its members. For a wrapped name, lld would insist on a definition.
# The family of malloc is always taken, since libraries call it even if the program does not.
set(options "-Wl,-u,__wrap_malloc")
foreach(neighbour malloc_usable_size je_nallocx tc_malloc_size mi_expand mi_malloc_aligned_at mi_valloc)
  string(APPEND options ",-u,${neighbour}")
endforeach()
foreach(source ${sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "X\\([A-Za-z0-9_]+," rows "${text}")
  foreach(row ${rows})
    string(REGEX REPLACE "X\\((.*)," ",--wrap=\\1" option ${row})
    string(APPEND options ${option})
  endforeach()
endforeach()
target_link_options(wick_wrap INTERFACE ${options})
target_link_libraries(wick_wrap INTERFACE ${CMAKE_DL_LIBS})
set(WICK_WRAP_OPTIONS ${options} PARENT_SCOPE)
