find_program(WICK_ESBUILD esbuild)
if(NOT WICK_ESBUILD)
  message(FATAL_ERROR "esbuild, which bundles the viewer's page, is not on PATH; run `make deps`")
endif()

set(web ${PROJECT_SOURCE_DIR}/web)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js)
add_custom_command(OUTPUT ${assets} DEPENDS ${web_files} ${embedder} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DESBUILD=${WICK_ESBUILD} -DWEB=${web} -DOUTPUT=${assets} -P ${embedder})
# A target of its own, since two that shared the command could run it at the same time.
add_library(wick_page_assets STATIC ${assets})
set_target_properties(wick_page_assets PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

wick_module(viewer USES selection LIBRARIES wick_page_assets)
