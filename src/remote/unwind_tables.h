/* unwind_tables.h: private copies of binaries' unwind tables, shared by all the processes that have
 * loaded them. Nobody else can shorten a copy, so reading one never faults. */
#ifndef WICK_REMOTE_UNWIND_TABLES_H
#define WICK_REMOTE_UNWIND_TABLES_H

#include "binaries/held_file.h"
#include "sys/image.h"
#include "unwind/unwind.h"

struct remote_tables;

/* Copies nothing yet. NULL if memory ran out, or 65,535 are in use. */
struct remote_tables *remote_tables_acquire(const struct image *image,
                                            const struct image_identity *identity);
void remote_tables_share(struct remote_tables *tables);

/* The last few that were copied are kept, for programs that run again and again. */
void remote_tables_release(struct remote_tables *tables);

/* Sets the id and tables of a module whose bias is set. The first call copies them from `file`,
 * unless that is NULL. */
void remote_tables_attach(struct remote_tables *tables, const struct held_file *file,
                          struct unwind_module *module);

/* Takes large tables out of resident memory, at most once a second. They stay readable. */
void remote_tables_rest(struct remote_tables *tables);

/* The rules that go with these modules' ids. */
struct unwind_cache *remote_tables_cache(void);
struct unwind_cache *remote_tables_frame_sizes(void);

#endif
