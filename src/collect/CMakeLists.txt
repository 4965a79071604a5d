wick_module(collect USES arena unwind symbols profile)
