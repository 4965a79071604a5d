wick_module(launch USES agent input)
wick_tell_layout(preload.c)
