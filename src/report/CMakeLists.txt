pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

wick_module(report USES profile LIBRARIES PkgConfig::JANSSON)
