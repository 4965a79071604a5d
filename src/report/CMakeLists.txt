wick_module(report USES times LIBRARIES PkgConfig::WICK_JANSSON)
