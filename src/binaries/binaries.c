#include "binaries/binaries.h"

#include "base/text.h"
#include "symbols/access.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_BINARIES = 1 << 18,
    /* Beyond this many, a file with neither users nor samples is closed. Not sooner, since a forked
     * child names its modules only as it is sampled, perhaps after its parent has gone. */
    MAX_IDLE_FILES = 512,
    MAX_IDLE_SWEEPS = 3, /* For the same reason, and for programs that run again and again. */
    MAX_COPY_BYTES = 32 * 1024 * 1024,
    MAX_COPIED_BYTES = 256 * 1024 * 1024,
};

static const char vdso_name[] = "[vdso]";

/* Gives each binary with this identity in turn. `search` starts from `search_identity`. */
static struct binary *next_twin(const struct binaries *binaries, struct hash_search *search,
                                const struct image_identity *identity)
{
    for (uint32_t at; hash_index_next(&binaries->by_identity, search, &at);)
        if (memcmp(&binaries->all.items[at]->headers.identity, identity, sizeof *identity) == 0)
            return binaries->all.items[at];
    return NULL;
}

static struct hash_search search_identity(const struct binaries *binaries,
                                          const struct image_identity *identity)
{
    return hash_index_search(&binaries->by_identity, hash_bytes(identity, sizeof *identity));
}

static void set_file(struct binaries *binaries, struct binary *binary, int fd)
{
    symbolizer_close(binary->symbolizer); /* It reads the old descriptor. */
    binary->symbolizer = NULL;
    if (binary->fd >= 0) {
        close(binary->fd);
        binaries->n_open--;
    }
    binaries->copied_bytes -= binary->copied_bytes;
    binary->copied_bytes = 0;
    binary->fd = fd;
    binaries->n_open += fd >= 0;
}

/* Resolves links and relative paths, which matters when looking for a debug file. */
static void learn_real_path(struct binary *binary)
{
    static const char deleted[] = " (deleted)";
    char link[32];
    char path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", binary->fd);
    ssize_t length = readlink(link, path, sizeof path);
    const ssize_t suffix = sizeof deleted - 1;
    if (length > suffix && memcmp(path + length - suffix, deleted, suffix) == 0)
        length -= suffix;
    char *const copy = length > 0 ? strndup(path, (size_t)length) : NULL;
    if (copy) {
        free(binary->path);
        binary->path = copy;
    }
}

/* Takes over `fd`, a file with the binary's identity. Returns false if there is none. */
static bool adopt_copy(struct binaries *binaries, struct binary *binary, int fd)
{
    struct binary_headers headers;
    if (fd < 0)
        return false;
    if (binary_file_inspect(fd, &headers) &&
        memcmp(&headers.identity, &binary->headers.identity, sizeof headers.identity) == 0) {
        binary->headers = headers;
        binary->from_memory = false;
        set_file(binaries, binary, fd);
        return true;
    }
    close(fd);
    return false;
}

/* The same for an original. */
static bool adopt(struct binaries *binaries, struct binary *binary, int fd)
{
    struct stat status = {0};
    if (!adopt_copy(binaries, binary, fd))
        return false;
    fstat(fd, &status);
    binary->device = status.st_dev;
    binary->inode = status.st_ino;
    binary->proven_reader = 0;
    return true;
}

static int duplicate(int fd)
{
    return fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static void find_file(struct binaries *binaries, struct binary *binary, pid_t pid,
                      const struct module_record *module, int offered)
{
    if (strcmp(binary->path, vdso_name) == 0) {
        adopt(binaries, binary, binary_file_vdso(module));
        return;
    }
    const bool may_look = binary->audience == BINARY_SHARED;
    if (adopt(binaries, binary, duplicate(offered)) ||
        (may_look && adopt(binaries, binary, binary_file_find(pid, module)))) {
        learn_real_path(binary);
        return;
    }
    struct hash_search search = search_identity(binaries, &module->identity);
    for (const struct binary *twin; (twin = next_twin(binaries, &search, &module->identity));)
        if (!twin->from_memory && twin->audience == binary->audience &&
            adopt(binaries, binary, duplicate(twin->fd))) {
            binary->device = twin->device;
            binary->inode = twin->inode;
            return;
        }

    /* Not through `adopt`: an image's changed header may change its fingerprint. */
    struct binary_headers headers;
    set_file(binaries, binary, binary_file_from_memory(pid, module));
    binary->from_memory = binary->fd >= 0;
    if (binary->from_memory && binary_file_inspect(binary->fd, &headers)) {
        headers.identity = module->identity;
        binary->headers = headers;
    }
}

static void vacate(struct binaries *binaries, struct binary *binary)
{
    set_file(binaries, binary, -1);
    free(binary->loader_path);
    free(binary->path);
    *binary = (struct binary){.number = binary->number, .fd = -1};
}

/* Returns NULL if there is no room. */
static struct binary *find_free_place(struct binaries *binaries)
{
    for (; binaries->first_free < binaries->all.count; binaries->first_free++)
        if (!binaries->all.items[binaries->first_free]->loader_path)
            return binaries->all.items[binaries->first_free];
    struct binary *const binary =
        binaries->all.count < MAX_BINARIES ? malloc(sizeof *binary) : NULL;
    if (!binary || !vec_push(&binaries->all, binary)) {
        free(binary);
        return NULL;
    }
    *binary = (struct binary){.number = (uint32_t)binaries->first_free, .fd = -1};
    return binary;
}

static struct binary *find_or_add(struct binaries *binaries, const struct image_identity *identity,
                                  const char *path, uid_t audience)
{
    struct hash_search search = search_identity(binaries, identity);
    for (struct binary *twin; (twin = next_twin(binaries, &search, identity));)
        if (twin->audience == audience && strcmp(twin->loader_path, path) == 0)
            return twin;

    struct binary *const binary = find_free_place(binaries);
    if (!binary)
        return NULL;
    *binary = (struct binary){
        .number = binary->number,
        .serial = binaries->next_serial++,
        .audience = audience,
        .loader_path = strdup(path),
        .path = strdup(text_starts_with(path, "linux-vdso.so") ? vdso_name : path),
        .headers.identity = *identity,
        .fd = -1,
        .is_probe = text_starts_with(basename(path), "libwick.so"),
    };
    if (!binary->loader_path || !binary->path ||
        !hash_index_add(&binaries->by_identity, search.hash, binary->number)) {
        vacate(binaries, binary);
        return NULL;
    }
    return binary;
}

static bool is_file_of(const struct binary *binary, int fd)
{
    struct stat status;
    return binary_file_matches(fd, &binary->headers.identity) && fstat(fd, &status) == 0 &&
           status.st_dev == binary->device && status.st_ino == binary->inode;
}

static bool is_known_loaded(const struct binaries *binaries, const struct binary *binary)
{
    const struct image_identity *const identity = &binary->headers.identity;
    struct hash_search search = search_identity(binaries, identity);
    for (const struct binary *twin; (twin = next_twin(binaries, &search, identity));)
        if (twin->was_loaded && twin->audience == BINARY_SHARED)
            return true;
    return false;
}

static bool may_share(struct binary *binary, pid_t pid, uid_t user, int offered)
{
    if (access_is_peer(user) || strcmp(binary->path, vdso_name) == 0)
        return true;
    if (binary->fd < 0 || binary->from_memory)
        return false;
    if (binary->proven_reader != user && !is_file_of(binary, offered) &&
        !access_allows(user, binary->path, binary->device, binary->inode) &&
        !binary_file_is_mapped(pid, binary->path, binary->device, binary->inode))
        return false;
    binary->proven_reader = user;
    return true;
}

static struct binary *find_with_file(struct binaries *binaries, pid_t pid, uid_t audience,
                                     const struct module_record *module, int offered)
{
    struct binary *const binary = find_or_add(binaries, &module->identity, module->path, audience);
    if (binary && binary->fd < 0)
        find_file(binaries, binary, pid, module, offered);
    return binary;
}

struct binary *binaries_acquire(struct binaries *binaries, pid_t pid, uid_t user,
                                const struct module_record *module, int offered)
{
    struct binary *binary = find_with_file(binaries, pid, BINARY_SHARED, module, offered);
    if (binary && !(user == BINARY_UNKNOWN_USER && is_known_loaded(binaries, binary)) &&
        !may_share(binary, pid, user, offered)) {
        if (binary->users == 0 && !binary->sampled)
            set_file(binaries, binary, -1);
        binary = find_with_file(binaries, pid, user, module, offered);
    }
    if (!binary)
        return NULL;
    if (binary->end == 0) {
        binary->bias = module->bias;
        binary->start = module->start;
        binary->end = module->end;
    }
    binary->was_loaded |= user != BINARY_UNKNOWN_USER;
    binary->is_executable |= module->id == MODULE_ID_EXECUTABLE;
    binary->users++;
    return binary;
}

struct binary *binaries_acquire_file(struct binaries *binaries, pid_t pid, const char *path)
{
    struct binary_headers headers;
    const int fd = binary_file_open(pid, path);
    if (fd < 0)
        return NULL;
    struct binary *const binary =
        binary_file_inspect(fd, &headers)
            ? find_or_add(binaries, &headers.identity, path, BINARY_SHARED)
            : NULL;
    if (binary && binary->fd < 0)
        adopt(binaries, binary, fd);
    else
        close(fd);
    if (binary) {
        binary->was_loaded = true;
        binary->users++;
    }
    return binary;
}

void binaries_release(struct binaries *binaries, struct binary *binary)
{
    binary->idle_sweeps = 0;
    if (--binary->users == 0 && !binary->sampled && binaries->n_open > MAX_IDLE_FILES)
        set_file(binaries, binary, -1);
}

/* cp writes into the existing file, which an open descriptor does not protect against. Package
 * managers rename, so their files need no copy. */
static void protect_from_overwriting(struct binaries *binaries, struct binary *binary)
{
    struct stat status;
    if (binary->fd < 0 || binary->from_memory || binary->path[0] != '/' ||
        text_starts_with(binary->path, "/usr/lib") || text_starts_with(binary->path, "/usr/bin/") ||
        text_starts_with(binary->path, "/usr/sbin/") || text_starts_with(binary->path, "/lib") ||
        fstat(binary->fd, &status) != 0 || status.st_size > MAX_COPY_BYTES ||
        binaries->copied_bytes + status.st_size > MAX_COPIED_BYTES)
        return;
    if (adopt_copy(binaries, binary, binary_file_copy(binary->fd, status.st_size))) {
        binary->copied_bytes = status.st_size;
        binaries->copied_bytes += status.st_size;
    }
}

void binaries_offer(struct binaries *binaries, int fd, uid_t user)
{
    struct binary_headers headers;
    if (!binary_file_inspect(fd, &headers))
        return;
    struct hash_search search = search_identity(binaries, &headers.identity);
    for (struct binary *twin; (twin = next_twin(binaries, &search, &headers.identity));)
        if ((twin->fd < 0 || twin->from_memory) &&
            (twin->audience == BINARY_SHARED || twin->audience == user) &&
            adopt(binaries, twin, duplicate(fd)))
            protect_from_overwriting(binaries, twin);
}

void binaries_keep(struct binaries *binaries, struct binary *binary)
{
    binary->sampled = true;
    protect_from_overwriting(binaries, binary);
}

void binaries_sweep(struct binaries *binaries)
{
    hash_index_free(&binaries->by_identity);
    binaries->by_identity = (struct hash_index){0};
    binaries->first_free = 0;
    vec_for_each (slot, &binaries->all) {
        struct binary *const binary = *slot;
        const struct image_identity *const identity = &binary->headers.identity;
        if (binary->users == 0 && ++binary->idle_sweeps > MAX_IDLE_SWEEPS)
            vacate(binaries, binary);
        if (binary->loader_path) /* Should this fail, the file is merely opened twice. */
            (void)hash_index_add(&binaries->by_identity, hash_bytes(identity, sizeof *identity),
                                 binary->number);
    }
}

void binaries_free(struct binaries *binaries)
{
    vec_for_each (binary, &binaries->all) {
        vacate(binaries, *binary);
        free(*binary);
    }
    vec_free(&binaries->all);
    hash_index_free(&binaries->by_identity);
    name_cache_free(&binaries->names);
}
