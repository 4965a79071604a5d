wick_module(formats USES times LIBRARIES PkgConfig::WICK_JANSSON m)

# libwick-profile.so is this folder and src/profile, showing only what exports.map lists.
set(exports ${PROJECT_SOURCE_DIR}/src/profile/exports.map)
add_library(wick-profile SHARED $<TARGET_OBJECTS:wick_profile> $<TARGET_OBJECTS:wick_formats>)
target_link_libraries(wick-profile PRIVATE wick_base PkgConfig::WICK_DEFLATE PkgConfig::WICK_PCRE2
                      PkgConfig::WICK_JANSSON m)
target_link_options(wick-profile PRIVATE LINKER:--version-script=${exports}
                    LINKER:--no-undefined-version LINKER:--no-undefined)
set_target_properties(wick-profile PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINKER_LANGUAGE C LINK_DEPENDS ${exports})
wick_publish(wick-profile profile)
