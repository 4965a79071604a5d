wick_module(doctor USES agent)
