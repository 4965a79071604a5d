#include "formats/unread.h"

#include "base/error.h"
#include "base/vec.h"

#include <sys/param.h>

#define VIA_SPEEDSCOPE "open it at https://www.speedscope.app, and read what that exports"
#define START(text) .start = (text), .size = sizeof(text) - 1

enum { SEARCHED_BYTES = 4096 };

// clang-format off
static const struct unread {
    const char *what, *advice;
    const char *start;
    size_t size;
    const char *mark; /* Must be near the start too. May be NULL. */
} unread[] = {
    {"perf's own perf.data", "use `perf script -i FILE | wick top -`", START("PERFILE2")},
    {"perf's own perf.data", "use `perf script -i FILE | wick top -`", START("2ELIFREP")},
    {"the output of `perf report`", "use `perf script -i FILE | wick top -`",
     START("#"), "\n# Total Lost Samples:"},
    {"compressed with zstd", "use `zstd -dc FILE | wick top -`", START("\x28\xb5\x2f\xfd")},
    {"compressed with zstd", "use `zstd -dc FILE | wick top -`", START("\x50\x2a\x4d\x18")},
    {"compressed with xz", "use `xz -dc FILE | wick top -`", START("\xfd" "7zXZ\0")},
    {"compressed with bzip2", "use `bzip2 -dc FILE | wick top -`", START("BZh"), "1AY&SY"},
    {"compressed with lz4", "use `lz4 -dc FILE | wick top -`", START("\x04\x22\x4d\x18")},
    {"a zip archive", "unpack it first", START("PK\x03\x04")},
    {"a program, a library or a core file", "profile a program with `wick run -- PROGRAM`",
     START("\x7f" "ELF")},
    {"a Java Flight Recorder file", "convert it with async-profiler's `jfrconv -o pprof`",
     START("FLR\0")},
    {"a .NET trace", "convert it with `dotnet-trace convert --format Speedscope FILE`",
     START("Nettrace")},
    {"a Go execution trace", "take a profile from it with `go tool trace -pprof=sched FILE`",
     START("go 1."), " trace"},
    {"gprof's gmon.out", "it holds no stacks, so read it with gprof", START("gmon\x01\0\0\0")},
    {"a callgrind profile", VIA_SPEEDSCOPE, START("# callgrind format")},
    {"a callgrind profile", VIA_SPEEDSCOPE, START("version: 1"), "\nevents:"},
    {"a cachegrind profile", "read it with cg_annotate", START("desc: "), "\nevents:"},
    {"a massif profile", "read it with ms_print", START("desc: "), "\ntime_unit:"},
    {"a heaptrack recording", "write folded stacks with `heaptrack_print -F OUT FILE`",
     START("v 1"), "\nX "},
    {"a V8 CPU profile", VIA_SPEEDSCOPE, START("{"), "\"callFrame\""},
    {"a Chrome trace", VIA_SPEEDSCOPE, START("{"), "\"traceEvents\""},
    {"a picture of a flame graph", "read the stacks that it was drawn from", START("<"), "<svg"},
};
// clang-format on

static bool is_tar(struct slice input)
{
    enum { MAGIC_AT = 257 };
    static const char magic[] = "\0ustar";
    return slice_size(input) >= MAGIC_AT + sizeof magic &&
           memcmp(input.at + MAGIC_AT - 1, magic, sizeof magic - 1) == 0;
}

int unread_refuse(struct slice input, struct wick_error *err)
{
    const struct slice head = {input.at, input.at + MIN(slice_size(input), SEARCHED_BYTES)};
    for (const struct unread *each = unread; each < unread + ARRAY_COUNT(unread); each++)
        if (slice_size(head) >= each->size && memcmp(head.at, each->start, each->size) == 0 &&
            (!each->mark || slice_search(head, each->mark)))
            return wick_fail(err, WICK_ERR_FORMAT, "this is %s, which wick does not read; %s",
                             each->what, each->advice);
    return is_tar(input) ? wick_fail(err, WICK_ERR_FORMAT, "this is a tar archive; unpack it first")
                         : WICK_OK;
}
