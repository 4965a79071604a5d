wick_module(binaries USES arena proc profile symbols)
