wick_module(store USES profile LIBRARIES pthread)
