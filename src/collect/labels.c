#include "collect/labels.h"
uint32_t labels_number(struct collector *collector, const void *text, size_t size)
{
    (void)collector, (void)text, (void)size;
    return 0;
}
