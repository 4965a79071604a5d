pkg_check_modules(AGENT_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

wick_module(agent USES collect export LIBRARIES PkgConfig::AGENT_JANSSON m)
