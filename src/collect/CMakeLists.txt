wick_module(collect USES protocol remote times)
