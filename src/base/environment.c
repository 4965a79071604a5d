#include "base/environment.h"

#include "base/vec.h"

#include <unistd.h>

struct trimmed {
    char *original, *copy;
};

static VEC(struct trimmed) trimmed;

void environment_trim(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = strlen(*entry);
        while (length > 0 && (*entry)[length - 1] == '\r')
            length--;
        char *const copy = (*entry)[length] ? strndup(*entry, length) : NULL;
        if (copy && vec_push(&trimmed, (struct trimmed){*entry, copy}))
            *entry = copy;
        else
            free(copy);
    }
}

void environment_restore(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        vec_for_each (each, &trimmed)
            if (*entry == each->copy)
                *entry = each->original;
}
