wick_module(agent USES collect upload LIBRARIES PkgConfig::WICK_JANSSON m)
