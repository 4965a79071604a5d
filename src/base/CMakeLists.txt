wick_module(base LIBRARIES ${CMAKE_DL_LIBS})

# These give only their headers: each is loaded on first use.
pkg_check_modules(WICK_BASE_LOADED REQUIRED libcurl libmicrohttpd)
wick_use_headers(base ${WICK_BASE_LOADED_INCLUDE_DIRS})
