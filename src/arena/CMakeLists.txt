wick_module(arena)
