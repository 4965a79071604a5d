pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

wick_module(report SOURCES info.c info_print.c json.c labels.c scope.c similar.c tree_print.c
            shorten.c table.c top.c top_print.c
            USES profile LIBRARIES PkgConfig::JANSSON)
