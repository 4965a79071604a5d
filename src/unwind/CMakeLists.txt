wick_module(unwind)
