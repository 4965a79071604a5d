# libcurl gives only its headers: url.c loads it when a URL is read.
pkg_check_modules(CURL REQUIRED libcurl)
include_directories(SYSTEM ${CURL_INCLUDE_DIRS})

wick_module(input USES formats arena)
