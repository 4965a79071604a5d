wick_module(input SOURCES read.c sources.c USES formats)
