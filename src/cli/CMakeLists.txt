wick_module(cli SOURCES arguments.c help.c inputs.c message.c USES input report export)

add_executable(wick main.c run.c top.c)
target_link_libraries(wick PRIVATE wick_cli)
if(TARGET wick_agent)
  target_link_libraries(wick PRIVATE wick_agent)
endif()
