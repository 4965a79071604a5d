/* memory.h: the few files that a spool holds in memory while the disk takes no more. */
#ifndef WICK_UPLOAD_SPOOL_MEMORY_H
#define WICK_UPLOAD_SPOOL_MEMORY_H

#include "upload/spool/spool.h"

struct held_file {
    struct spool_name name;
    size_t size;
    int fd; /* A memfd. */
};

/* In no order. Zero is empty. */
typedef VEC(struct held_file) spool_memory;

/* Returns false if there is no room. */
bool spool_memory_add(spool_memory *memory, const struct spool_name *name, const byte_vec *bytes);

/* NULL if it is not held. */
struct held_file *spool_memory_find(const spool_memory *memory, const struct spool_name *name);

void spool_memory_remove(spool_memory *memory, struct held_file *file);
uint64_t spool_memory_bytes(const spool_memory *memory);
void spool_memory_free(spool_memory *memory);

#endif
