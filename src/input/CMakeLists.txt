wick_module(input USES formats http proc protocol symbols)
