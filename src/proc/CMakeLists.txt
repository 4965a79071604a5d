wick_module(proc USES base sys)
