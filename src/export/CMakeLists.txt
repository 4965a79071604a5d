pkg_check_modules(EXPORT_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
# These give only their headers: each is loaded when a destination needs it.
pkg_check_modules(EXPORT_LOADED REQUIRED libcurl libcrypto)
include_directories(SYSTEM ${EXPORT_LOADED_INCLUDE_DIRS})

wick_module(export USES profile formats LIBRARIES PkgConfig::EXPORT_JANSSON pthread)
