/* tables.h: every table. Each is also a row in extension.c. */
#ifndef WICK_SQL_TABLES_H
#define WICK_SQL_TABLES_H

#include "sql/table.h"

extern const struct sql_table sql_tree, sql_top, sql_samples, sql_frames, sql_profiles, sql_threads;
extern const struct sql_table sql_profile_cpu, sql_profile_memory, sql_profile_allocs,
    sql_profile_block, sql_profile_mutex, sql_profile_threads;

#endif
