#include "export/log.h"
void log_open(const struct directory *directory, void (*relay)(const char *line, void *context),
              void *context)
{
    (void)directory, (void)relay, (void)context;
}
void log_line(const char *format, ...)
{
    (void)format;
}
