pkg_check_modules(WICK_SYMBOLS REQUIRED IMPORTED_TARGET libdw libelf liblzma libdeflate)
find_library(WICK_IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)

wick_module(symbols USES base unwind
  LIBRARIES PkgConfig::WICK_SYMBOLS ${WICK_IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
