wick_module(protocol USES arena)
