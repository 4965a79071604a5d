/* A C program has no operator new and no mallocx, and may test for them. It then loads a C++
 * plugin, whose runtime stays out of the global scope. */
#include "hazard.h"
#include <dlfcn.h>

int main(void)
{
    static const char *const absent[] = {"_Znwm", "_ZdlPv", "mallocx", "sdallocx", "tc_malloc"};
    for (int i = 0; i < COUNT(absent); i++)
        CHECK(!dlsym(RTLD_DEFAULT, absent[i]), "%s appeared", absent[i]);

    for (const double end = now() + 0.3; now() < end;) {
        void *const plugin = dlopen("./libthrowing.so", RTLD_LAZY | RTLD_LOCAL);
        CHECK(plugin, "the plugin was not loaded: %s", dlerror());
        int (*const allocates)(void) = (int (*)(void))dlsym(plugin, "plugin_allocates");
        for (int i = 0; i < 100; i++)
            MUST(allocates && allocates());
        MUST(dlclose(plugin) == 0);
    }
    return pass();
}
