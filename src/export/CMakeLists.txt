wick_module(export USES profile formats)
