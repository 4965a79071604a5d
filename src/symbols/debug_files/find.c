#include "symbols/debug_files/find.h"

#include "symbols/debug_files/access.h"
#include "symbols/debug_files/debuginfod.h"
#include "symbols/debug_files/private_folders.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct search {
    const struct elf_file *file;
    struct elf_file *found;
    struct build_id id;
    struct build_id *missing; /* May be NULL. */
    const char *link;         /* The name or path that the file gives, or NULL. */
    bool has_crc;
    uint32_t crc;
    char folder[PATH_MAX]; /* The file's own. */
    debug_file_test *test; /* In place of the id and the CRC. May be NULL. */
    void *context;
};

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

static bool crc_matches(const struct elf_file *file, uint32_t expected)
{
    uint8_t block[64 << 10];
    const uint64_t size = (uint64_t)file->status.st_size;
    uint32_t crc = 0;

    for (uint64_t at = 0; at < size; at += sizeof block) {
        const size_t n = size - at < sizeof block ? size - at : sizeof block;
        if (!elf_file_read_offset(file, at, block, n))
            return false;
        crc = libdeflate_crc32(crc, block, n);
    }
    return crc == expected;
}

static bool is_wanted(const struct search *search, const struct elf_file *candidate)
{
    if (search->test)
        return search->test(candidate, search->context);
    /* A link may lead back to the stripped file, or to a copy of it. */
    const bool adds_symtab =
        elf_file_section(candidate, ".symtab") && !elf_file_section(search->file, ".symtab");
    if (!elf_file_has_dwarf(candidate) && !adds_symtab)
        return false;
    if (search->id.size > 0 && candidate->build_id.size > 0)
        return build_id_equal(&search->id, &candidate->build_id);
    return search->has_crc && crc_matches(candidate, search->crc);
}

__attribute__((format(printf, 2, 3))) static bool try_path(const struct search *search,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path || !elf_file_open_path(search->found, path))
        return false;
    if (is_wanted(search, search->found))
        return true;
    elf_file_close(search->found);
    return false;
}

/* Whoever owns a file chooses where its link leads. Closes what was found, if it is not for them.
 */
static bool may_follow_link(const struct search *search)
{
    const uid_t owner = search->file->status.st_uid;
    const struct stat *const found = &search->found->status;
    char path[PATH_MAX];
    if (access_is_peer(owner) || (realpath(search->found->path, path) &&
                                  access_allows(owner, path, found->st_dev, found->st_ino)))
        return true;
    elf_file_close(search->found);
    return false;
}

static bool try_debug_folder(const struct search *search, const char *root, int length)
{
    char hex[BUILD_ID_HEX_BYTES];

    build_id_hex(&search->id, hex);
    if (search->id.size > 1 &&
        try_path(search, "%.*s/.build-id/%.2s/%s.debug", length, root, hex, hex + 2))
        return true;
    return search->link &&
           ((try_path(search, "%.*s/%s/%s", length, root, search->folder, search->link) &&
             ((!strstr(search->folder, "..") && !strstr(search->link, "..")) ||
              may_follow_link(search))) ||
            try_path(search, "%.*s/%s", length, root, basename(search->link)));
}

static bool try_debug_folders(const struct search *search)
{
    for (const char *list = getenv("WICK_DEBUG_DIRS") ?: ""; *list != '\0';) {
        const size_t length = strcspn(list, ":");
        if (length > 0 && try_debug_folder(search, list, (int)length))
            return true;
        list += length + (list[length] == ':');
    }
    return try_debug_folder(search, SYSTEM_DEBUG_FOLDER, sizeof SYSTEM_DEBUG_FOLDER - 1);
}

static bool try_link(const struct search *search)
{
    if (!search->link)
        return false;
    if (search->link[0] == '/')
        return try_path(search, "%s", search->link);
    return try_path(search, "%s/%s", search->folder, search->link) ||
           try_path(search, "%s/.debug/%s", search->folder, search->link);
}

__attribute__((format(printf, 3, 4))) static bool
try_private(const struct search *search, enum private_folder folder, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    const int fd = private_folders_open(search->file->folders, folder, path);
    if (fd < 0)
        return false;
    if (elf_file_open(search->found, fd, search->file->path, NULL) != WICK_OK) {
        close(fd);
        return false;
    }
    search->found->owns_fd = true;
    if (is_wanted(search, search->found))
        return true;
    elf_file_close(search->found);
    return false;
}

static bool try_private_folders(const struct search *search)
{
    static const char system[] = SYSTEM_DEBUG_FOLDER "/";
    const char *const link = search->link;
    char hex[BUILD_ID_HEX_BYTES];

    build_id_hex(&search->id, hex);
    if (!search->file->folders)
        return false;
    if (search->id.size > 1 &&
        try_private(search, PRIVATE_DEBUG, ".build-id/%.2s/%s.debug", hex, hex + 2))
        return true;
    if (link && strncmp(link, system, strlen(system)) == 0)
        return try_private(search, PRIVATE_DEBUG, "%s", link + strlen(system));
    return link && (try_private(search, PRIVATE_OWN, "%s", basename(link)) ||
                    try_private(search, PRIVATE_OWN, ".debug/%s", basename(link)) ||
                    try_private(search, PRIVATE_DEBUG, "%s/%s", search->folder, basename(link)));
}

static bool try_debuginfod(const struct search *search)
{
    char path[PATH_MAX];

    if (debuginfod_find(&search->id, path))
        return try_path(search, "%s", path);
    if (search->missing)
        *search->missing = search->id;
    return false;
}

/* Links are relative to the real file, and .build-id folders hold symbolic links. Returns the real
 * file's name. */
static const char *find_folder(struct search *search)
{
    if (!realpath(search->file->path, search->folder))
        snprintf(search->folder, sizeof search->folder, "%s", search->file->path);
    char *const slash = strrchr(search->folder, '/');
    if (!slash) {
        memcpy(search->folder, ".", sizeof ".");
        return search->file->path;
    }
    *slash = '\0';
    return slash + 1;
}

static bool try_link_places(const struct search *search)
{
    return try_debug_folders(search) || (try_link(search) && may_follow_link(search)) ||
           try_private_folders(search);
}

static bool run_search(struct search *search)
{
    find_folder(search);
    return try_link_places(search) || try_debuginfod(search);
}

bool debug_file_find(const struct elf_file *file, struct elf_file *found, struct build_id *missing)
{
    struct search search = {.file = file, .found = found, .missing = missing, .id = file->build_id};
    /* A name, padding to a multiple of four bytes, and a CRC. */
    const Elf_Data *const link =
        elf_file_section_data(file, elf_file_section(file, ".gnu_debuglink"));
    const char *const name = elf_string(link, 0);
    const size_t crc_offset = name ? (strlen(name) + 4) & ~(size_t)3 : 0;

    if (name && !strchr(name, '/') && crc_offset + sizeof search.crc <= link->d_size) {
        search.link = name;
        search.has_crc = true;
        memcpy(&search.crc, name + crc_offset, sizeof search.crc);
    }
    return run_search(&search);
}

bool debug_file_find_shared(const struct elf_file *file, struct elf_file *found,
                            struct build_id *missing)
{
    /* A path and a build id. */
    const Elf_Data *const link =
        elf_file_section_data(file, elf_file_section(file, ".gnu_debugaltlink"));
    struct search search = {
        .file = file, .found = found, .missing = missing, .link = elf_string(link, 0)};

    if (!search.link)
        return false;
    const size_t id_offset = strlen(search.link) + 1;
    search.id.size = link->d_size - id_offset;
    if (search.id.size > BUILD_ID_MAX_BYTES)
        return false;
    memcpy(search.id.bytes, search.link + id_offset, search.id.size);
    return run_search(&search);
}

bool debug_file_find_split(const struct elf_file *program, const char *path, debug_file_test *test,
                           void *context)
{
    struct elf_file found = {0};
    struct search search = {.file = program, .found = &found, .test = test, .context = context};
    char package[PATH_MAX];
    snprintf(package, sizeof package, "%s.dwp", find_folder(&search));
    search.link = path ?: package;
    bool is_found = try_link_places(&search);
    if (!is_found && strchr(search.link, '/')) { /* It may have been moved with the program. */
        search.link = basename(search.link);
        is_found = try_link(&search) && may_follow_link(&search);
    }
    elf_file_close(&found);
    return is_found;
}

bool debug_file_locate(const struct build_id *id, char path[static PATH_MAX])
{
    struct elf_file none = {0};
    struct elf_file found = {0};
    const struct search search = {.file = &none, .found = &found, .id = *id};

    if (id->size == 0 || !(try_debug_folders(&search) || try_debuginfod(&search)))
        return false;
    snprintf(path, PATH_MAX, "%s", found.path);
    elf_file_close(&found);
    return true;
}
