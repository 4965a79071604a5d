wick_module(upload USES formats http store LIBRARIES PkgConfig::WICK_JANSSON pthread)

# libcrypto gives only its headers: it is loaded when a destination needs it.
pkg_check_modules(WICK_CRYPTO REQUIRED libcrypto)
wick_use_headers(upload ${WICK_CRYPTO_INCLUDE_DIRS})
