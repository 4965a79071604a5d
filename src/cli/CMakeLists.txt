# An archive, so that a unit test takes only the part that it calls.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
wick_module(cli SOURCES ${sources} USES agent collect input report export sql)

add_executable(wick main.c)
target_link_libraries(wick PRIVATE wick_cli)
target_link_options(wick PRIVATE LINKER:--export-dynamic-symbol=wick_command_marker)
add_dependencies(wick wick_probe)
add_executable(wick::command ALIAS wick)
set_target_properties(wick PROPERTIES EXPORT_NAME command)
