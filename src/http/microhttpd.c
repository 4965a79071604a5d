#include "http/microhttpd.h"

#include "base/library.h"
#include "base/vec.h"

struct microhttpd mhd;

int microhttpd_load(struct wick_error *err)
{
#define ROW(name) {"MHD_" #name, &mhd.name},
    const struct library_function functions[] = {MICROHTTPD_FUNCTIONS(ROW)};
    return library_load((const char *[]){"libmicrohttpd.so.12", NULL}, "libmicrohttpd12", functions,
                        ARRAY_COUNT(functions), err);
}
