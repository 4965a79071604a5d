#include "doctor/checkup.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void checkup_add(struct checkup *checkup, const char *check, enum checkup_verdict verdict,
                 const char *cure, const char *format, ...)
{
    struct checkup_finding finding = {
        .check = check, .verdict = verdict, .cure = cure ? strdup(cure) : NULL};
    va_list args;
    va_start(args, format);
    const bool has_text = vasprintf(&finding.text, format, args) >= 0;
    va_end(args);
    if (has_text && (finding.cure || !cure) && vec_push(&checkup->findings, finding))
        return;
    if (has_text)
        free(finding.text);
    free(finding.cure);
    checkup->lacks_memory = true;
}

size_t checkup_count(const struct checkup *checkup, enum checkup_verdict verdict)
{
    size_t count = 0;
    vec_for_each (finding, &checkup->findings)
        count += finding->verdict == verdict;
    return count;
}

void checkup_free(struct checkup *checkup)
{
    vec_for_each (finding, &checkup->findings) {
        free(finding->text);
        free(finding->cure);
    }
    vec_free(&checkup->findings);
}
