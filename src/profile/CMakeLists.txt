pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)

set(sources build.c decode.c encode.c gzip.c id_map.c model.c names.c pattern.c prune.c
            string_set.c twins.c validate.c wire.c)
wick_module(profile SOURCES ${sources} USES base LIBRARIES PkgConfig::DEFLATE PkgConfig::PCRE2)
