# SQLite gives only its headers: the extension calls whichever copy loads it.
pkg_check_modules(WICK_SQLITE_HEADERS REQUIRED sqlite3>=3.35)

wick_module(sql USES input report)
wick_use_headers(sql ${WICK_SQLITE_HEADERS_INCLUDE_DIRS})
wick_tell_layout(process_dump.c)

# From the archive it takes only what the entry point reaches.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(wick_sqlite MODULE extension.c)
target_link_libraries(wick_sqlite PRIVATE wick_sql)
target_link_options(wick_sqlite PRIVATE LINKER:--version-script=${exports}
                    LINKER:--no-undefined,--as-needed)
set_target_properties(wick_sqlite PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
