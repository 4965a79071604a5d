wick_module(cli SOURCES arguments.c gate.c help.c input_options.c inputs.c message.c output.c
            progress.c USES collect input report export)

add_executable(wick main.c agent.c convert.c info.c run.c run_options.c summary.c top.c tree.c
                    function_command.c list.c peek.c symbolize.c threads.c threads_print.c)
target_link_libraries(wick PRIVATE wick_cli wick_agent)
target_link_options(wick PRIVATE LINKER:--export-dynamic-symbol=wick_command_marker)
add_dependencies(wick wick_probe)
