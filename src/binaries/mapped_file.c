#include "binaries/mapped_file.h"

#include "profile/model.h"
#include "symbols/build_id.h"
#include "symbols/debug_files/find.h"
#include "sys/machine.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_CALL = 7, MAX_CHECKED_CALLERS = 4096 };

struct hunt {
    const struct wick_profile *profile;
    wick_id mapping_id;
    const struct wick_mapping *mapping;
    struct build_id id;
    bool accepts_likeness;

    struct mapped_file *best;
    enum mapped_file_match match;
    bool has_dwarf;
};

/* The segment that the loader would have mapped with this size. */
static const Elf64_Phdr *segment_of_size(const struct mapped_file *file,
                                         const struct wick_mapping *mapping)
{
    for (size_t i = 0; i < file->headers.n_code; i++) {
        const Elf64_Phdr *code = &file->headers.code[i];
        const uint64_t pages =
            (code->p_vaddr % MIN_PAGE_BYTES + code->p_memsz + MIN_PAGE_BYTES - 1) / MIN_PAGE_BYTES;
        if (pages * MIN_PAGE_BYTES == mapping->memory_limit - mapping->memory_start)
            return code;
    }
    return NULL;
}

bool mapped_file_address(const struct mapped_file *file, const struct wick_mapping *mapping,
                         uint64_t address, uint64_t *in_file)
{
    const uint64_t offset = address - mapping->memory_start + mapping->file_offset;
    for (size_t i = 0; i < file->headers.n_code; i++) {
        const Elf64_Phdr *code = &file->headers.code[i];
        if (offset - code->p_offset < code->p_filesz && code->p_filesz == code->p_memsz) {
            *in_file = code->p_vaddr + (offset - code->p_offset);
            return true;
        }
    }
    /* A debug file keeps its segments' addresses and sizes, but not their offsets. */
    const Elf64_Phdr *code = segment_of_size(file, mapping);
    if (!code || code->p_filesz == code->p_memsz)
        return false;
    *in_file = code->p_vaddr - code->p_vaddr % MIN_PAGE_BYTES + (address - mapping->memory_start);
    return *in_file - code->p_vaddr < code->p_memsz;
}

/* Whether a call can end just before `end`, a file offset. */
static bool follows_call(int fd, uint16_t machine, uint64_t end)
{
    uint8_t code[LONGEST_CALL];
    if (pread(fd, code, sizeof code, (off_t)(end - sizeof code)) != sizeof code)
        return false;
    if (machine == EM_AARCH64) {
        uint32_t word;
        memcpy(&word, code + sizeof code - sizeof word, sizeof word);
        return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000; /* bl, blr */
    }
    bool found = code[sizeof code - 5] == 0xe8;
    for (size_t at = 0; at + 1 < sizeof code; at++)
        found |= code[at] == 0xff && (code[at + 1] & 0x38) == 0x10;
    return found;
}

static bool is_alike(const struct hunt *hunt, const struct mapped_file *file)
{
    const struct wick_profile *profile = hunt->profile;
    const struct wick_mapping *mapping = hunt->mapping;
    const Elf64_Phdr *code = segment_of_size(file, mapping);
    Elf64_Ehdr header;
    if (!code || code->p_offset - code->p_vaddr % MIN_PAGE_BYTES != mapping->file_offset ||
        pread(file->fd, &header, sizeof header, 0) != sizeof header)
        return false;

    /* A few callers are no calls: code that a signal interrupted, and its trampoline. */
    size_t checked = 0;
    size_t odd = 0;
    for (size_t i = 0; i < profile->samples.count && checked < MAX_CHECKED_CALLERS; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        for (size_t depth = 1; depth < sample.n_locations; depth++) {
            const struct profile_location *caller =
                &profile->locations.items[sample.locations[depth] - 1];
            if (caller->mapping != hunt->mapping_id)
                continue;
            checked++;
            odd +=
                !follows_call(file->fd, header.e_machine,
                              caller->address + 1 - mapping->memory_start + mapping->file_offset);
        }
    }
    return odd * 20 <= checked;
}

static bool has_dwarf(const struct mapped_file *file)
{
    struct elf_file elf = {0};
    const bool found =
        elf_file_open(&elf, file->fd, file->path, NULL) == WICK_OK && elf_file_has_dwarf(&elf);
    elf_file_close(&elf);
    return found;
}

static enum mapped_file_match judge(const struct hunt *hunt, const struct mapped_file *file)
{
    struct build_id id;
    build_id_read(file->fd, &id);
    if (build_id_equal(&id, &hunt->id))
        return MATCH_BUILD_ID;
    if (strcmp(basename(file->path), basename(hunt->mapping->filename)) != 0)
        return MATCH_NO_FILE;
    if (*hunt->mapping->build_id)
        return MATCH_OTHER_BUILD;
    if (!hunt->accepts_likeness)
        return MATCH_UNPROVEN;
    return is_alike(hunt, file) ? MATCH_LIKENESS : MATCH_OTHER_BUILD;
}

static void try_file(struct hunt *hunt, const char *folder, const char *name)
{
    struct mapped_file file;
    if (hunt->has_dwarf || (size_t)snprintf(file.path, sizeof file.path, "%s%s%s", folder,
                                            *folder ? "/" : "", name) >= sizeof file.path)
        return;
    file.fd = binary_file_open_regular(file.path);
    if (file.fd < 0)
        return;

    const bool has_code = binary_file_inspect(file.fd, &file.headers) && file.headers.n_code > 0;
    const enum mapped_file_match match = has_code ? judge(hunt, &file) : MATCH_NO_FILE;
    hunt->has_dwarf = match >= MATCH_LIKENESS && has_dwarf(&file);
    if (match >= MATCH_LIKENESS && (match > hunt->match || hunt->has_dwarf)) {
        const int replaced = hunt->best->fd;
        *hunt->best = file;
        file.fd = replaced;
    }
    if (file.fd >= 0)
        close(file.fd);
    if (match > hunt->match)
        hunt->match = match;
}

static void try_place(struct hunt *hunt, const char *place)
{
    DIR *const folder = opendir(place);
    if (!folder) {
        try_file(hunt, "", place);
        return;
    }
    if (hunt->id.size > 1) {
        char hex[BUILD_ID_HEX_BYTES];
        char name[sizeof hex + 32];
        build_id_hex(&hunt->id, hex);
        snprintf(name, sizeof name, ".build-id/%.2s/%s.debug", hex, hex + 2);
        try_file(hunt, place, name);
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        try_file(hunt, place, entry->d_name);
    closedir(folder);
}

enum mapped_file_match mapped_file_find(const struct wick_profile *profile, wick_id mapping,
                                        const struct mapped_file_search *search,
                                        struct mapped_file *file)
{
    struct hunt hunt = {.profile = profile,
                        .mapping_id = mapping,
                        .mapping = &profile->mappings.items[mapping - 1],
                        .accepts_likeness = search->accepts_likeness,
                        .best = file};
    char path[PATH_MAX];

    file->fd = -1;
    build_id_parse(hunt.mapping->build_id, &hunt.id);
    for (size_t i = 0; i < search->n_places; i++)
        try_place(&hunt, search->places[i]);
    try_file(&hunt, "", hunt.mapping->filename);
    if (file->fd < 0 && debug_file_locate(&hunt.id, path))
        try_file(&hunt, "", path);
    return hunt.match;
}
