wick_module(base SOURCES error.c hash_index.c interner.c vec.c
            file.c moment.c replace.c stamp.c suggest.c terminal.c text.c units.c utf8.c)
