/* namer.h: names addresses in binaries, for one thread.
 *
 * Names are cached, but a busy program's samples land on new addresses for a long time. So tables
 * that are needed again within a minute stay open for five, as long as the process is under 32 MiB.
 * A single round leaves none open. */
#ifndef WICK_BINARIES_NAMER_H
#define WICK_BINARIES_NAMER_H

#include "binaries/binaries.h"
#include "symbols/symbols.h"

/* What another thread may know of a binary. It holds a share of the file. */
struct binary_view {
    uint32_t serial;
    struct held_file *file; /* Or NULL. */
    char *path;
    struct image_identity identity;
    uint64_t bias, start, end;
    bool is_executable;
    bool is_withheld; /* Its process was not shown to have a right to the file. */
    enum interpreter_presence interpreter;
};

/* Returns false if memory ran out. */
bool binary_view_open(struct binary_view *view, struct binary *binary);
void binary_view_close(struct binary_view *view);

/* `interval_ns` announces regular rounds, so that the first already keeps its tables; or is 0.
 * Returns NULL if memory ran out. */
struct namer *namer_new(int64_t interval_ns);
void namer_free(struct namer *namer);

/* Call before each profile. */
void namer_begin(struct namer *namer);

/* As `symbolizer_lookup`. The frames last until the next call. With none, errno says why: ESTALE if
 * the file is gone. */
size_t namer_look_up(struct namer *namer, const struct binary_view *binary, uint64_t address,
                     const struct symbol_frame **frames);

/* The name of the variable at an address, which lasts until the next call; or NULL. */
const char *namer_variable(struct namer *namer, const struct binary_view *binary, uint64_t address);

/* As `symbolizer_unseen_allocator`. It lasts until the next call. */
const char *namer_unseen_allocator(struct namer *namer, const struct binary_view *binary);

/* As `symbolizer_gap`, for all the names that it has given. It lasts until the next call. */
const char *namer_gap(struct namer *namer, const struct binary_view *binary);

/* Call after a round of profiles, and now and then. Returns whether any table is still open. */
bool namer_rest(struct namer *namer);

#endif
