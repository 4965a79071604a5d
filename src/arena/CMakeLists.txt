wick_module(arena USES sys)
