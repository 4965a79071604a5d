/* Loads a library by its bare name, which only this program's RUNPATH can find, and then into a
 * namespace of its own, where it gets a second copy of libc. */
// Link with: -Wl,--enable-new-dtags,-rpath,$ORIGIN
#include "hazard.h"
#include <dlfcn.h>

static void call_and_unload(void *library)
{
    CHECK(library, "the plugin was not loaded: %s", dlerror());
    unsigned (*run)(unsigned) = (unsigned (*)(unsigned))dlsym(library, "plugin_run");
    for (unsigned i = 0; i < 1500; i++)
        MUST(run && run(i) == i * 3 + 1);
    MUST(dlclose(library) == 0);
}

int main(void)
{
    CHECK(dlerror() == NULL, "dlerror has a message when main starts");
    MUST(chdir("/") == 0);
    for (int i = 0; i < 4; i++) {
        call_and_unload(dlopen("libplugin.so", RTLD_LAZY));
        call_and_unload(dlopen("libplugin.so", RTLD_NOW | RTLD_DEEPBIND));
        call_and_unload(dlmopen(LM_ID_NEWLM, "libplugin.so", RTLD_NOW));
    }

    MUST(dlopen("libabsent.so", RTLD_NOW) == NULL);
    join(start(compute_briefly, NULL));
    compute(0.025);
    const char *message = dlerror();
    CHECK(message && strstr(message, "libabsent.so"), "dlerror lost its message");
    return pass();
}
