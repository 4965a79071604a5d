pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

wick_module(report SOURCES json.c shorten.c table.c top.c top_print.c
            USES profile LIBRARIES PkgConfig::JANSSON)
