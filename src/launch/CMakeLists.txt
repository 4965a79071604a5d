wick_module(launch USES agent)
wick_tell_layout(preload.c)
