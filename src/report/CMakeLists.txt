pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

wick_module(report SOURCES info.c info_print.c json.c labels.c scope.c similar.c tree_print.c
            shorten.c table.c top.c top_print.c wrappers.c
            breakdown.c choice.c function_report.c listing.c peek.c source_file.c
            USES profile LIBRARIES PkgConfig::JANSSON)
