# SQLite gives only its headers: the extension calls whichever copy loads it.
pkg_check_modules(SQLITE_HEADERS REQUIRED sqlite3>=3.35)
include_directories(SYSTEM ${SQLITE_HEADERS_INCLUDE_DIRS})

wick_module(sql USES input report)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(wick_sqlite MODULE $<TARGET_OBJECTS:wick_sql>)
target_link_libraries(wick_sqlite PRIVATE wick_input wick_report)
target_link_options(wick_sqlite PRIVATE LINKER:--version-script=${exports}
                    LINKER:--no-undefined,--as-needed)
set_target_properties(wick_sqlite PROPERTIES PREFIX "" LINKER_LANGUAGE C LINK_DEPENDS ${exports})
