wick_module(agent
  SOURCES agent.c cycles.c death.c detach.c loop.c plan.c preload.c stragglers.c supervisor.c terminal.c tree.c witness.c
  USES collect export
  LIBRARIES m)
