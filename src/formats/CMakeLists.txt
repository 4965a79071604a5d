wick_module(formats SOURCES formats.c pprof.c USES profile)
