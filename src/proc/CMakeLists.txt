wick_module(proc USES base)
