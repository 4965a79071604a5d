wick_module(agent USES collect export LIBRARIES m)
