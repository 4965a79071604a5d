pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)

set(sources build.c decode.c encode.c gzip.c id_map.c model.c names.c pattern.c prune.c
            string_set.c twins.c validate.c wire.c)
wick_module(profile SOURCES ${sources} USES base LIBRARIES PkgConfig::DEFLATE PkgConfig::PCRE2)

# libwick-profile.so is the same code, showing only what exports.map lists.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(wick-profile SHARED $<TARGET_OBJECTS:wick_profile>)
target_link_libraries(wick-profile PRIVATE wick_base PkgConfig::DEFLATE PkgConfig::PCRE2)
target_link_options(wick-profile PRIVATE LINKER:--version-script=${exports}
                    LINKER:--no-undefined-version LINKER:--no-undefined)
set_target_properties(wick-profile PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINKER_LANGUAGE C LINK_DEPENDS ${exports})
