wick_module(doctor USES launch)
