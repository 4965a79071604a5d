wick_module(arena USES interpreters)
