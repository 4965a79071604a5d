wick_module(http USES base)

pkg_check_modules(WICK_HTTP_LOADED REQUIRED libcurl libmicrohttpd)
wick_use_headers(http ${WICK_HTTP_LOADED_INCLUDE_DIRS})
