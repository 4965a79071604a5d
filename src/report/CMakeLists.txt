wick_module(report USES profile LIBRARIES PkgConfig::WICK_JANSSON)
