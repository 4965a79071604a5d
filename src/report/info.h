/* info.h: what a profile is, rather than where its cost lies. */
#ifndef WICK_REPORT_INFO_H
#define WICK_REPORT_INFO_H

#include "report/report.h"

/* The facts as a JSON document, which docs/reports.md describes. The caller releases it. */
int info_gather(const struct report *report, json_t **info, struct wick_error *err);

/* Prints such a document for people. */
int info_print(const json_t *info, FILE *out, struct wick_error *err);

#endif
