wick_module(sys)
