wick_module(times USES profile LIBRARIES m)
