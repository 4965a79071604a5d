wick_module(base LIBRARIES ${CMAKE_DL_LIBS} pthread)
