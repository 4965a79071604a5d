wick_module(input USES formats arena)
