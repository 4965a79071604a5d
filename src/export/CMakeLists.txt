wick_module(export SOURCES directory.c USES profile)
