/* modules.h: the ELF objects that another process has loaded, by its memory map. */
#ifndef WICK_REMOTE_MODULES_H
#define WICK_REMOTE_MODULES_H

#include "binaries/binaries.h"
#include "remote/unwind_tables.h"

struct remote_module {
    struct unwind_module unwind; /* Of its code. `remote_tables_attach` sets its id and tables. */
    uint64_t start, end;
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
/* Takes in executable memory that the kernel says was mapped, perhaps by a process that has ended
 * since. Its file is looked for through the roots of `pid` and `relative`. Returns false if that
 * file cannot be had. */
bool remote_modules_add(struct remote_modules *modules, struct binaries *binaries, pid_t pid,
                        pid_t relative, uid_t user, const struct mapping *code);

/* For a forked child, whose modules are empty. */
void remote_modules_copy(struct remote_modules *modules, const struct remote_modules *parents);

void remote_modules_free(struct remote_modules *modules, struct binaries *binaries);

/* NULL if no module's code holds the address. */
struct remote_module *remote_modules_find(const struct remote_modules *modules, uint64_t address);

bool remote_modules_is_other_code(const struct remote_modules *modules, uint64_t address);

#endif
