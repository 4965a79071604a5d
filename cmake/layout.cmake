# The ways between the installed folders. Only relative ones are recorded, so the tree can be moved.

# Ends with a slash, or is empty.
function(wick_way_between variable from to)
  file(RELATIVE_PATH way "${from}" "${to}/file")
  string(REGEX REPLACE "file$" "" way "${way}")
  set(${variable} "${way}" PARENT_SCOPE)
endfunction()

set(WICK_LIB_FROM_BIN ../lib/)
set(WICK_BIN_FROM_LIB ../bin/)
if(WICK_INSTALL)
  include(GNUInstallDirs)
  wick_way_between(WICK_LIB_FROM_BIN "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  wick_way_between(WICK_BIN_FROM_LIB "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
  wick_way_between(WICK_INCLUDE_FROM_LIB "${CMAKE_INSTALL_FULL_LIBDIR}"
                   "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
endif()

# Defines the two ways in one source file, so that a new layout recompiles little.
function(wick_tell_layout source)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS
               WICK_LIB_FROM_BIN="${WICK_LIB_FROM_BIN}" WICK_BIN_FROM_LIB="${WICK_BIN_FROM_LIB}")
endfunction()
