wick_module(interpreters USES sys unwind)
