# What `cmake --install` puts in place.
include(CMakePackageConfigHelpers)

set(templates ${PROJECT_SOURCE_DIR}/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
set(data ${CMAKE_INSTALL_DATADIR})

set(exported wick_probe wick_wrap)
set(pkg_config_names wick wick-wrap)
if(NOT WICK_PROBE_ONLY)
  list(APPEND exported wick-profile wick)
  list(APPEND pkg_config_names wick-profile)
  install(TARGETS wick_sqlite DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(TARGETS ${exported} EXPORT wick INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/wick TYPE INCLUDE)

install(EXPORT wick NAMESPACE wick:: FILE wick-targets.cmake DESTINATION ${package_folder})
configure_file(${templates}/wick-config.cmake.in ${made}/wick-config.cmake @ONLY)
# A program built against one release runs with every later one.
write_basic_package_version_file(${made}/wick-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${made}/wick-config.cmake ${made}/wick-config-version.cmake
        DESTINATION ${package_folder})

foreach(name ${pkg_config_names})
  configure_file(${templates}/${name}.pc.in ${made}/${name}.pc @ONLY)
  install(FILES ${made}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# Laid out as in the source, so that the manual's links hold.
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/wick)
if(WICK_IS_TOP_LEVEL)
  set(manual ${CMAKE_INSTALL_DOCDIR})
endif()
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${manual})
install(DIRECTORY rust/ DESTINATION ${data}/wick/rust PATTERN target EXCLUDE)
install(DIRECTORY docs examples DESTINATION ${manual})
configure_file(${templates}/libwick.3.in ${made}/libwick.3 @ONLY)
install(FILES ${made}/libwick.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)

# The command writes its own man pages and completions.
set(WICK_NATIVE_COMMAND "" CACHE FILEPATH "In a cross build, a wick of this version that runs here")
if(WICK_PROBE_ONLY)
  return()
elseif(WICK_NATIVE_COMMAND)
  set(writer ${WICK_NATIVE_COMMAND})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(writer wick)
else()
  message(WARNING "wick's commands get no man pages or completions, since the built command cannot "
                  "run here. Set WICK_NATIVE_COMMAND or CMAKE_CROSSCOMPILING_EMULATOR.")
  return()
endif()
set(written ${made}/generated)
add_custom_command(OUTPUT ${written}/man1/wick.1 DEPENDS ${writer} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${written}
  COMMAND ${writer} generate ${written}
  COMMENT "Writing man pages and completions")
add_custom_target(wick_generated ALL DEPENDS ${written}/man1/wick.1)
install(DIRECTORY ${written}/man1 TYPE MAN)
install(FILES ${written}/wick.bash DESTINATION ${data}/bash-completion/completions RENAME wick)
install(FILES ${written}/wick.zsh DESTINATION ${data}/zsh/site-functions RENAME _wick)
install(FILES ${written}/wick.fish DESTINATION ${data}/fish/vendor_completions.d)
