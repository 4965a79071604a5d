pkg_check_modules(WICK_DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(WICK_PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)

set(sources align.c build.c decode.c encode.c filter.c fingerprint.c gzip.c id_map.c matches.c
            merge.c model.c names.c options.c pattern.c pour.c prune.c rows.c stacks.c string_map.c
            string_set.c sweep.c tree.c tree_grow.c tree_order.c twins.c validate.c values.c
            wire.c)
wick_module(profile SOURCES ${sources} USES base LIBRARIES PkgConfig::WICK_DEFLATE PkgConfig::WICK_PCRE2)
