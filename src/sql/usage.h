/* usage.h: the function wick_usage(input, function [, kind [, type]]). */
#ifndef WICK_SQL_USAGE_H
#define WICK_SQL_USAGE_H

#include "sql/statement.h"

/* Returns an SQLITE_ code. */
int sql_usage_register(struct sql_connection *connection);

#endif
