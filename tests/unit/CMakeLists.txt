pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each FOLDER/test_NAME.c is a cmocka program, linked with the sanitized build of src/FOLDER and
# with the other C files beside it.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${tests})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(stem ${source} NAME_WE)
  file(GLOB support CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER support EXCLUDE REGEX "/test_[^/]*$")

  set(test ${folder}_${stem})
  add_executable(${test} ${source} ${support})
  target_include_directories(${test} PRIVATE .)
  # cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
  target_compile_definitions(${test} PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests"
                                             CMOCKA_DISABLE_DEPRECATION_WARNINGS)
  target_link_libraries(${test} PRIVATE wick_${folder}_sanitized PkgConfig::CMOCKA m)
  set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${test} COMMAND ${test})
endforeach()
