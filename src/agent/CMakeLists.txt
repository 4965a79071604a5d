wick_module(agent USES collect export LIBRARIES PkgConfig::WICK_JANSSON m)
wick_tell_layout(preload.c)
