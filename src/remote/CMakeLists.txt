wick_module(remote USES binaries unwind)
