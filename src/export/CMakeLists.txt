wick_module(export USES profile formats LIBRARIES PkgConfig::WICK_JANSSON pthread)

# libcrypto gives only its headers: it is loaded when a destination needs it.
pkg_check_modules(WICK_CRYPTO REQUIRED libcrypto)
wick_use_headers(export ${WICK_CRYPTO_INCLUDE_DIRS})
