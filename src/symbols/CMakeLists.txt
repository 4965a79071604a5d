pkg_check_modules(WICK_SYMBOLS REQUIRED IMPORTED_TARGET libdw libelf liblzma libdeflate)
find_library(WICK_IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)

wick_module(symbols
  SOURCES access.c build_id.c debug_file.c debuginfod.c demangle.c dwarf_image.c dwarf_name.c
          dwarf_reader.c dwarf_unit.c elf_file.c elf_symbols.c fault_guard.c fde_table.c names.c
          overlay.c perf_map.c plt.c range_index.c symbol_index.c symbols.c
  USES base
  LIBRARIES PkgConfig::WICK_SYMBOLS ${WICK_IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
