wick_module(cli SOURCES arguments.c help.c inputs.c message.c USES input report export)

add_executable(wick main.c run.c summary.c top.c)
target_link_libraries(wick PRIVATE wick_cli wick_agent)
add_dependencies(wick wick_probe)
