pkg_check_modules(WICK_DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(WICK_PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)

wick_module(profile USES base LIBRARIES PkgConfig::WICK_DEFLATE PkgConfig::WICK_PCRE2 m)
