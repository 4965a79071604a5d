wick_module(selection USES binaries input report)
