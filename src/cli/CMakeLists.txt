# An archive, so that a unit test takes only the part that it calls.
wick_module(cli WITHOUT main.c USES doctor launch sql viewer)

add_executable(wick main.c)
target_link_libraries(wick PRIVATE wick_cli)
target_link_options(wick PRIVATE LINKER:--export-dynamic-symbol=wick_command_marker)
add_dependencies(wick wick_probe)
add_executable(wick::command ALIAS wick)
set_target_properties(wick PROPERTIES EXPORT_NAME command)
