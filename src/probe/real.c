#include "probe/real.h"

struct real_functions real_functions;

#define RESOLVE(name, ...) real_functions.name = dlsym(RTLD_NEXT, #name);

void real_resolve(void)
{
    REAL_FUNCTIONS(RESOLVE, RESOLVE)
}
