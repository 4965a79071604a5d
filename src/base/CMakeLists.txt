wick_module(base SOURCES error.c hash_index.c interner.c vec.c)
