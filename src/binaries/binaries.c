#include "binaries/binaries.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/debug_files/access.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_BINARIES = 1 << 18,
    /* Beyond this many, a file with neither users nor samples is closed. Not sooner, since a forked
     * child names its modules only as it is sampled, perhaps after its parent has gone. */
    MAX_IDLE_FILES = 512,
    MAX_IDLE_SWEEPS = 3, /* For the same reason, and for programs that run again and again. */
    DESCRIPTOR_SHARE = 4,
    MAX_COPY_BYTES = 32 * 1024 * 1024,
    MAX_COPIED_BYTES = 256 * 1024 * 1024,
};

static const char vdso_name[] = "[vdso]";

/* Gives each binary with this identity in turn. `search` starts from `search_identity`. */
static struct binary *next_twin(const struct binaries *binaries, struct hash_search *search,
                                const struct image_identity *identity)
{
    for (uint32_t at; hash_index_next(&binaries->by_identity, search, &at);)
        if (memcmp(&binaries->all.items[at]->identity, identity, sizeof *identity) == 0)
            return binaries->all.items[at];
    return NULL;
}

static struct hash_search search_identity(const struct binaries *binaries,
                                          const struct image_identity *identity)
{
    return hash_index_search(&binaries->by_identity, hash_bytes(identity, sizeof *identity));
}

const char *binary_path(const struct binary *binary)
{
    if (text_starts_with(binary->loader_path, "linux-vdso.so"))
        return vdso_name;
    return binary->file ? binary->file->path : binary->loader_path;
}

static bool is_open(const struct held_file *file)
{
    return file && file->fd >= 0;
}

static size_t count_descriptors(const struct held_file *file)
{
    return is_open(file) ? 1 + private_folders_count(&file->folders) : 0;
}

static bool has_whole_file(const struct binary *binary)
{
    return binary->file && !binary->file->is_from_memory;
}

static void replace_file(struct binaries *binaries, struct binary *binary, struct held_file *file)
{
    binaries->n_open += count_descriptors(file) - count_descriptors(binary->file);
    binaries->copied_bytes -= binary->copied_bytes;
    binary->copied_bytes = 0;
    held_file_release(binary->file);
    binary->file = file;
}

/* Closes a file that can be found again: if possible, one that no sample has landed in. */
static void close_one(struct binaries *binaries)
{
    for (size_t i = 0; binaries->all.count > 0 && i < 2 * binaries->all.count; i++) {
        struct binary *const binary =
            binaries->all.items[binaries->next_to_close++ % binaries->all.count];
        struct held_file *const closed =
            is_open(binary->file) && (!binary->sampled || i >= binaries->all.count)
                ? held_file_closed(binary->file)
                : NULL;
        if (closed) {
            replace_file(binaries, binary, closed);
            return;
        }
    }
}

/* Takes over `file`, which may be NULL. Returns whether it is not. */
static bool set_file(struct binaries *binaries, struct binary *binary, struct held_file *file)
{
    binaries->max_open = binaries->max_open ?: file_descriptor_share(DESCRIPTOR_SHARE);
    if (is_open(file) && binaries->n_open >= binaries->max_open)
        close_one(binaries);
    replace_file(binaries, binary, file);
    binary->proven_reader = 0;
    return file != NULL;
}

/* Takes over `fd`. Returns false unless it is a file with the binary's identity. */
static bool adopt(struct binaries *binaries, struct binary *binary, int fd)
{
    struct binary_headers headers;
    if (fd < 0)
        return false;
    if (binary_file_inspect(fd, &headers) &&
        memcmp(&headers.identity, &binary->identity, sizeof headers.identity) == 0)
        return set_file(binaries, binary, held_file_new(fd, &headers, binary->loader_path, false));
    close(fd);
    return false;
}

/* For a file that has just been adopted. Files come first where descriptors are short. */
static void hold_folders(struct binaries *binaries, struct binary *binary, pid_t pid, uid_t user)
{
    struct held_file *const file = binary->file;
    if (binaries->n_open >= binaries->max_open / 2)
        return;
    file->folders = private_folders_hold(pid, user, file->path);
    binaries->n_open += private_folders_count(&file->folders);
}

static int duplicate(int fd)
{
    return fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static void find_file(struct binaries *binaries, struct binary *binary, pid_t pid, uid_t user,
                      const struct module_record *module, int offered)
{
    if (binary_path(binary) == vdso_name) {
        adopt(binaries, binary, binary_file_vdso());
        return;
    }
    const bool may_look = binary->audience == BINARY_SHARED;
    if (adopt(binaries, binary, duplicate(offered)) ||
        (may_look && adopt(binaries, binary, binary_file_find(pid, module)))) {
        hold_folders(binaries, binary, pid, user);
        return;
    }

    struct hash_search search = search_identity(binaries, &module->identity);
    for (const struct binary *twin; (twin = next_twin(binaries, &search, &module->identity));)
        if (has_whole_file(twin) && twin->audience == binary->audience) {
            set_file(binaries, binary, held_file_share(twin->file));
            return;
        }

    /* Not through `adopt`: an image's changed header may change its fingerprint. */
    struct binary_headers headers = {0};
    const int image = binary_file_from_memory(pid, module);
    if (image < 0)
        return;
    binary_file_inspect(image, &headers);
    headers.identity = module->identity;
    set_file(binaries, binary, held_file_new(image, &headers, binary->loader_path, true));
}

static void vacate(struct binaries *binaries, struct binary *binary)
{
    replace_file(binaries, binary, NULL);
    free(binary->loader_path);

    *binary = (struct binary){.number = binary->number};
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
    *binary = (struct binary){.number = (uint32_t)binaries->first_free};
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
        .identity = *identity,

        .is_probe = text_starts_with(basename(path), "libwick.so"),
    };
    if (!binary->loader_path ||
        !hash_index_add(&binaries->by_identity, search.hash, binary->number)) {
        vacate(binaries, binary);
        return NULL;
    }
    return binary;
}

static bool is_file_of(const struct binary *binary, int fd)
{
    struct stat status;
    return binary_file_matches(fd, &binary->identity) && fstat(fd, &status) == 0 &&
           status.st_dev == binary->file->device && status.st_ino == binary->file->inode;
}

static bool is_known_loaded(const struct binaries *binaries, const struct binary *binary)
{
    const struct image_identity *const identity = &binary->identity;
    struct hash_search search = search_identity(binaries, identity);
    for (const struct binary *twin; (twin = next_twin(binaries, &search, identity));)
        if (twin->was_loaded && twin->audience == BINARY_SHARED)
            return true;
    return false;
}

static bool may_share(struct binary *binary, pid_t pid, uid_t user, int offered)
{
    if (access_is_peer(user) || binary_path(binary) == vdso_name)
        return true;
    if (!has_whole_file(binary))
        return false;
    if (binary->proven_reader != user && !is_file_of(binary, offered) &&
        !access_allows(user, binary->file->path, binary->file->device, binary->file->inode) &&
        !binary_file_is_mapped(pid, binary->file->path, binary->file->device, binary->file->inode))
        return false;
    binary->proven_reader = user;
    return true;
}

static struct binary *find_with_file(struct binaries *binaries, pid_t pid, uid_t user,
                                     uid_t audience, const struct module_record *module,
                                     int offered)
{
    struct binary *const binary = find_or_add(binaries, &module->identity, module->path, audience);
    if (binary && !binary->file)
        find_file(binaries, binary, pid, user, module, offered);
    return binary;
}

struct binary *binaries_acquire(struct binaries *binaries, pid_t pid, uid_t user,
                                const struct module_record *module, int offered)
{
    struct binary *binary = find_with_file(binaries, pid, user, BINARY_SHARED, module, offered);
    if (binary && !(user == BINARY_UNKNOWN_USER && is_known_loaded(binaries, binary)) &&
        !may_share(binary, pid, user, offered)) {
        if (binary->users == 0 && !binary->sampled)
            replace_file(binaries, binary, NULL);
        binary = find_with_file(binaries, pid, user, user, module, offered);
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

struct binary *binaries_acquire_file(struct binaries *binaries, pid_t pid, uid_t user,
                                     const struct mapping *mapping)
{
    const char *path = mapping->path;
    struct binary_headers headers;
    vec_for_each (slot, &binaries->all) {
        struct binary *const known = *slot;
        if (has_whole_file(known) && known->file->inode == mapping->inode &&
            known->audience == BINARY_SHARED && strcmp(known->file->path, path) == 0) {
            known->users++;
            return known;
        }
    }

    const int fd = binary_file_open(pid, path);
    if (fd < 0)
        return NULL;
    struct binary *const binary =
        binary_file_inspect(fd, &headers)
            ? find_or_add(binaries, &headers.identity, path, BINARY_SHARED)
            : NULL;
    if (!binary || binary->file)
        close(fd);
    else if (adopt(binaries, binary, fd))
        hold_folders(binaries, binary, pid, user);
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
        replace_file(binaries, binary, NULL);
}

struct copying {
    struct job job;
    struct held_file *file;
};

static void copy_file(struct job *job)
{
    struct copying *const copying = (struct copying *)job;
    held_file_protect(copying->file);
    held_file_release(copying->file);
    free(copying);
}

/* cp writes into the existing file, which an open descriptor does not protect against. Package
 * managers rename, so their files need no copy. */
static void protect_from_overwriting(struct binaries *binaries, struct binary *binary)
{
    const char *path = binary_path(binary);
    if (!binaries->copier || !has_whole_file(binary) || !is_open(binary->file) || path[0] != '/' ||
        text_starts_with(path, "/usr/lib") || text_starts_with(path, "/usr/bin/") ||
        text_starts_with(path, "/usr/sbin/") || text_starts_with(path, "/lib") ||
        binary->file->size > MAX_COPY_BYTES ||
        binaries->copied_bytes + binary->file->size > MAX_COPIED_BYTES)
        return;
    struct copying *const copying = malloc(sizeof *copying);
    if (!copying)
        return;
    *copying = (struct copying){{.run = copy_file}, held_file_share(binary->file)};
    binaries->copied_bytes += binary->copied_bytes = binary->file->size;
    worker_add(binaries->copier, &copying->job);
}

void binaries_offer(struct binaries *binaries, int fd, uid_t user)
{
    struct binary_headers headers;
    if (!binary_file_inspect(fd, &headers))
        return;
    struct hash_search search = search_identity(binaries, &headers.identity);
    for (struct binary *twin; (twin = next_twin(binaries, &search, &headers.identity));)
        if (!has_whole_file(twin) &&
            (twin->audience == BINARY_SHARED || twin->audience == user ||
             (twin->audience == BINARY_UNKNOWN_USER && user == 0)) &&
            adopt(binaries, twin, duplicate(fd)))
            protect_from_overwriting(binaries, twin);
}

bool binary_has_interpreter(struct binary *binary)
{
    if (binary->interpreter.presence == INTERPRETER_NOT_SOUGHT && binary->file)
        binary->interpreter = binary_interpreter_find(binary->file);
    return binary->interpreter.presence == INTERPRETER_KNOWN;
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
        const struct image_identity *const identity = &binary->identity;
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
}
