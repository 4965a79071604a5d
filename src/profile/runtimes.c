#include "profile/runtimes.h"

#include "base/vec.h"

#include <fnmatch.h>
#include <string.h>

static const struct runtime runtimes[] = {
    {"Node.js", "@(node|nodejs|libnode.so*)",
     "Start it with --perf-basic-prof --interpreted-frames-native-stack, or put those in "
     "NODE_OPTIONS."},
    {"Deno", "deno", "Start it with --v8-flags=--perf-basic-prof."},
    {"the JVM", "@(java|libjvm.so)",
     "Start it with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit."},
    {".NET", "@(dotnet|libcoreclr.so)", "Set DOTNET_PerfMapEnabled=1."},
    {"Erlang", "beam.smp", "Start it with +JPperf map."},
};

const struct runtime *runtime_find(const char *path)
{
    for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++)
        if (fnmatch(runtimes[i].files, basename(path), FNM_EXTMATCH) == 0)
            return &runtimes[i];
    return NULL;
}
