/* report.h: what `peek` and `list` have in common: a section for each chosen function. */
#ifndef WICK_REPORT_FUNCTION_REPORT_H
#define WICK_REPORT_FUNCTION_REPORT_H

#include "report/function/breakdown.h"
#include "report/report.h"

struct function_report {
    struct report common;
    size_t max_functions; /* 0 for all. */
    const char *const *source_folders;
    size_t n_source_folders;
    struct breakdown breakdown;
};

struct function_section {
    void (*print)(const struct function_report *report, const struct part *whole,
                  struct table *table);
    /* Adds keys to the function's object. Returns false if memory ran out. */
    bool (*describe)(const struct function_report *report, const struct part *whole,
                     json_t *object);
};

extern const struct function_section section_peek;
extern const struct function_section section_listing;

int function_report_print(const struct function_report *report,
                          const struct function_section *section, FILE *out,
                          struct wick_error *err);
int function_report_print_json(const struct function_report *report,
                               const struct function_section *section, FILE *out,
                               struct wick_error *err);

/* Adds a value's cell, which is "." for zero. */
void function_report_cell(const struct function_report *report, struct table *table, int64_t value);

#endif
