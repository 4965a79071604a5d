/* modules.h: the ELF objects that another process has loaded, by its memory map. */
#ifndef WICK_REMOTE_MODULES_H
#define WICK_REMOTE_MODULES_H

#include "binaries/binaries.h"
#include "remote/unwind_tables.h"

struct remote_module {
    struct unwind_module unwind; /* Its id and tables are set by `remote_tables_attach`. */
    struct binary *binary;
    struct remote_tables *tables;
};

struct remote_range {
    uint64_t start, end;
};

/* A zeroed one is empty. */
struct remote_modules {
    VEC(struct remote_module) loaded;    /* By address. */
    VEC(struct remote_range) other_code; /* Executable memory in no module. */
};

/* Replaces the modules with those that a live thread sees now. Returns false, changing nothing,
 * if its map cannot be read. */
bool remote_modules_read(struct remote_modules *modules, struct binaries *binaries, pid_t tid);
void remote_modules_free(struct remote_modules *modules, struct binaries *binaries);

/* NULL if no module holds the address. */
struct remote_module *remote_modules_find(const struct remote_modules *modules, uint64_t address);

bool remote_modules_is_other_code(const struct remote_modules *modules, uint64_t address);

#endif
