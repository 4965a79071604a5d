#include "symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_SEGMENTS = 1024,
    MAX_SECTIONS = 1 << 16,
    MAX_NOTE_BYTES = 64 << 10,
    MAX_DYNAMIC_BYTES = 1 << 20,
};

static Elf_Data *read_chunk(const struct elf_file *file, uint64_t offset, uint64_t size,
                            Elf_Type type)
{
    if (size == 0 || size > ELF_MAX_TABLE_BYTES || offset > INT64_MAX)
        return NULL;
    return elf_getdata_rawchunk(file->elf, (int64_t)offset, size, type);
}

static bool read_segments(struct elf_file *file)
{
    size_t count;
    GElf_Phdr segment;

    if (elf_getphdrnum(file->elf, &count) != 0 || count > MAX_SEGMENTS)
        return true;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        if (!vec_push(&file->segments, segment))
            return false;
    return true;
}

static bool read_sections(struct elf_file *file)
{
    size_t count;
    size_t names;

    if (file->header.e_shoff == 0 || elf_getshdrnum(file->elf, &count) != 0 ||
        count > MAX_SECTIONS || elf_getshdrstrndx(file->elf, &names) != 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.name = ""};
        if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
            break;
        if (!vec_push(&file->sections, section))
            return false;
    }
    if (names >= file->sections.count)
        return true;
    const Elf_Data *const strings = elf_file_section_data(file, &file->sections.items[names]);
    vec_for_each (section, &file->sections)
        section->name = elf_string(strings, section->header.sh_name) ?: "";
    return true;
}

static void find_build_id(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (file->build_id.size > 0 || size > MAX_NOTE_BYTES)
        return;
    Elf_Data *const notes =
        read_chunk(file, offset, size, alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name;
    size_t value;

    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value)) > 0;) {
        const char *const bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note.n_descsz <= BUILD_ID_MAX_BYTES) {
            file->build_id.size = note.n_descsz;
            memcpy(file->build_id.bytes, bytes + value, note.n_descsz);
            return;
        }
    }
}

static int read_headers(struct elf_file *file, struct wick_error *err)
{
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return wick_fail(err, WICK_ERR_FORMAT, "not an ELF file");
    if (file->header.e_ident[EI_DATA] != ELF_NATIVE_BYTE_ORDER)
        return wick_fail(err, WICK_ERR_FORMAT, "its byte order is not this machine's");
    if (!read_segments(file) || !read_sections(file))
        return wick_fail_memory(err);

    /* Sections first: a debug file keeps the segments' headers, but not their offsets. */
    vec_for_each (section, &file->sections) {
        const GElf_Shdr *const header = &section->header;
        if (header->sh_type == SHT_NOTE)
            find_build_id(file, header->sh_offset, header->sh_size, header->sh_addralign);
    }
    vec_for_each (segment, &file->segments)
        if (segment->p_type == PT_NOTE)
            find_build_id(file, segment->p_offset, segment->p_filesz, segment->p_align);

    const GElf_Phdr *const dynamic = elf_file_segment(file, PT_DYNAMIC);
    if (dynamic && dynamic->p_filesz <= MAX_DYNAMIC_BYTES)
        file->dynamic = read_chunk(file, dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    return WICK_OK;
}

static int begin_file(struct elf_file *file, const char *path, struct wick_error *err)
{
    if (fstat(file->fd, &file->status) != 0)
        return wick_fail_errno(err, "cannot read it");
    if (!S_ISREG(file->status.st_mode))
        return wick_fail(err, WICK_ERR_FORMAT, "not a regular file");
    file->path = strdup(path);
    if (!file->path)
        return wick_fail_memory(err);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
    return read_headers(file, err);
}

int elf_file_open(struct elf_file *file, int fd, const char *path, struct wick_error *err)
{
    *file = (struct elf_file){.fd = fd};
    const int status = begin_file(file, path, err);
    if (status != WICK_OK) {
        error_prefix(err, "%s", path);
        elf_file_close(file);
    }
    return status;
}

bool elf_file_open_path(struct elf_file *file, const char *path)
{
    struct stat status;

    *file = (struct elf_file){0};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    /* The flags cover a file that is swapped after the check. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    if (elf_file_open(file, fd, path, NULL) != WICK_OK) {
        close(fd);
        return false;
    }
    file->owns_fd = true;
    return true;
}

bool elf_file_open_memory(struct elf_file *file, void *image, size_t size)
{
    elf_version(EV_CURRENT);
    *file = (struct elf_file){.fd = -1, .elf = elf_memory(image, size)};
    if (read_headers(file, NULL) == WICK_OK)
        return true;
    elf_file_close(file);
    return false;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->owns_fd)
        close(file->fd);
    free(file->path);
    vec_free(&file->segments);
    vec_free(&file->sections);
    *file = (struct elf_file){0};
}

bool elf_file_changed(const struct elf_file *file)
{
    struct stat now;

    return file->elf && (fstat(file->fd, &now) != 0 || now.st_size != file->status.st_size ||
                         now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
                         now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *const section = &file->sections.items[i];
        if (section->header.sh_type != SHT_NOBITS && section->header.sh_size > 0 &&
            strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const GElf_Shdr *const header = &file->sections.items[i].header;
        if ((header->sh_flags & SHF_EXECINSTR) && address - header->sh_addr < header->sh_size)
            return &file->sections.items[i];
    }
    return NULL;
}

static const GElf_Phdr *loaded_segment(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *const segment = &file->segments.items[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segments.count; i++)
        if (file->segments.items[i].p_type == type)
            return &file->segments.items[i];
    return NULL;
}

uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(file->dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

bool elf_file_is_code(const struct elf_file *file, uint64_t address)
{
    if (file->sections.count > 0)
        return elf_file_code_section(file, address) != NULL;
    const GElf_Phdr *const segment = loaded_segment(file, address);
    return segment && (segment->p_flags & PF_X);
}

Elf_Data *elf_file_section_data(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return NULL;
    return read_chunk(file, section->header.sh_offset, section->header.sh_size,
                      section->header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE);
}

/* Returns how many bytes the file holds from `address` to the end of its segment. */
static uint64_t locate(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    const GElf_Phdr *const segment = loaded_segment(file, address);

    if (!segment)
        return 0;
    *offset = segment->p_offset + (address - segment->p_vaddr);
    return segment->p_filesz - (address - segment->p_vaddr);
}

Elf_Data *elf_file_data(const struct elf_file *file, uint64_t address, uint64_t size, Elf_Type type)
{
    uint64_t offset = 0;

    if (address == 0 || locate(file, address, &offset) < size)
        return NULL;
    return read_chunk(file, offset, size, type);
}

size_t elf_file_read(const struct elf_file *file, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset = 0;
    const uint64_t available = locate(file, address, &offset);

    if (size > available)
        size = available;
    return elf_file_read_offset(file, offset, bytes, size) ? size : 0;
}

bool elf_file_read_offset(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t n =
            pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (n > 0)
            done += (size_t)n;
        else if (n == 0 || errno != EINTR)
            return false;
    }
    return true;
}

const char *elf_string(const Elf_Data *strings, uint64_t offset)
{
    if (!strings || offset >= strings->d_size)
        return NULL;
    const char *const text = (const char *)strings->d_buf + offset;
    return text[0] != '\0' && memchr(text, '\0', strings->d_size - offset) ? text : NULL;
}
