/* Symbolizes copies of this very program: intact, corrupt and truncated. */
#include "unit.h"

#include "symbols/elf_file.h"
#include "symbols/fault_guard.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static struct elf_file self;

enum { KNOWN_LINE = __LINE__ + 1 };
__attribute__((noinline)) static int known_function(int value)
{
    return value * 3;
}

static uint64_t known_address(void)
{
    return (uintptr_t)known_function - _r_debug.r_map->l_addr;
}

static int copy_self(void)
{
    const int fd = memfd_create("copy", 0);
    off_t offset = 0;

    assert_int_equal(sendfile(fd, self.fd, &offset, self.status.st_size), self.status.st_size);
    return fd;
}

static struct symbolizer *must_open(int fd)
{
    struct symbolizer *symbolizer;
    assert_int_equal(symbolizer_open(fd, "/absent/copy", &symbolizer, NULL), WICK_OK);
    return symbolizer;
}

static struct symbol_frame physical_frame(struct symbolizer *symbolizer, uint64_t address)
{
    const struct symbol_frame *frames;
    const size_t count = symbolizer_lookup(symbolizer, address, &frames);

    assert_true(count > 0);
    for (size_t i = 0; i < count; i++)
        assert_true(strlen(frames[i].system_name) > 0 && frames[i].name && frames[i].file);
    return frames[count - 1];
}

static void names_its_own_function(void **state)
{
    struct symbolizer *const symbolizer = must_open(self.fd);
    const struct symbol_frame frame = physical_frame(symbolizer, known_address());

    (void)state;
    assert_string_equal(frame.name, "known_function");
    if (elf_file_section(&self, ".debug_info")) {
        assert_string_equal(basename(frame.file), "test_symbols.c");
        assert_int_equal(frame.start_line, KNOWN_LINE);
        assert_in_range(frame.line, KNOWN_LINE, KNOWN_LINE + 2);
    }
    assert_string_equal(physical_frame(symbolizer, UINT64_MAX).name, "copy+0xffffffffffffffff");
    symbolizer_close(symbolizer);
}

static void other_files_are_refused(void **state)
{
    struct symbolizer *symbolizer;
    struct wick_error err;
    struct build_id id;
    int ends[2];
    const int empty = memfd_create("empty", 0);

    (void)state;
    assert_int_equal(symbolizer_open(empty, "empty", &symbolizer, &err), WICK_ERR_FORMAT);
    assert_string_equal(err.message, "empty: not an ELF file");
    assert_false(build_id_read(empty, &id));
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(symbolizer_open(ends[0], "pipe", &symbolizer, &err), WICK_ERR_FORMAT);
    assert_string_equal(err.message, "pipe: not a regular file");
    close(ends[0]);
    close(ends[1]);
    close(empty);
}

static void look_up_at_random(struct symbolizer *symbolizer, uint64_t *seed)
{
    const GElf_Shdr *const text = &elf_file_section(&self, ".text")->header;
    const GElf_Shdr *const plt = &elf_file_section(&self, ".plt")->header;

    for (int i = 0; i < 12; i++) {
        const GElf_Shdr *const section = i % 4 == 0 ? plt : text;
        physical_frame(symbolizer, section->sh_addr + random_below(seed, section->sh_size));
    }
}

static void truncation_leaves_names_without_lines(void **state)
{
    uint64_t seed = 3;
    const int fd = copy_self();
    struct symbolizer *const symbolizer = must_open(fd);

    (void)state;
    look_up_at_random(symbolizer, &seed);
    assert_int_equal(ftruncate(fd, 0), 0);
    look_up_at_random(symbolizer, &seed);
    const struct symbol_frame frame = physical_frame(symbolizer, known_address());
    assert_string_equal(frame.name, "known_function");
    assert_int_equal(frame.line, 0);
    symbolizer_close(symbolizer);
    close(fd);
}

static void the_guard_survives_a_page_that_is_gone(void **state)
{
    const int fd = copy_self();
    const volatile char *const bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

    (void)state;
    fault_guard_begin();
    assert_int_equal(bytes[0], ELFMAG0);
    assert_true(fault_guard_end());
    assert_int_equal(ftruncate(fd, 0), 0);
    fault_guard_begin();
    assert_int_equal(bytes[0], 0);
    assert_false(fault_guard_end());
    munmap((void *)bytes, 1);
    close(fd);
}

/* Damages the file's headers, its section headers, or one section. */
static void corrupt(int fd, uint64_t *seed)
{
    const GElf_Shdr *const section =
        &self.sections.items[random_below(seed, self.sections.count)].header;
    const uint64_t places[][2] = {
        {0, 1024},
        {self.header.e_shoff, self.sections.count * sizeof *section},
        {section->sh_offset, 64},
        {section->sh_offset, section->sh_size + 1},
        {section->sh_offset, section->sh_size + 1},
    };
    const uint64_t *const place = places[random_below(seed, ARRAY_COUNT(places))];

    for (uint64_t n = 1 + random_below(seed, 4 + place[1] / 256); n > 0; n--) {
        const uint64_t values[] = {0, UINT64_MAX, random_next(seed)};
        const off_t offset = (off_t)(place[0] + random_below(seed, place[1]));
        assert_true(pwrite(fd, &values[random_below(seed, 3)], 1 + random_below(seed, 4), offset) >
                    0);
    }
}

static void corrupt_files_do_no_harm(void **state)
{
    enum { N_ROUNDS = 400 };
    int n_opened = 0;

    (void)state;
    for (uint64_t round = 0; round < N_ROUNDS; round++) {
        uint64_t seed = round;
        const int fd = copy_self();
        struct symbolizer *symbolizer;

        for (int i = 0; i < 3; i++)
            corrupt(fd, &seed);
        if (round % 4 == 0) /* No section headers. */
            assert_int_equal(pwrite(fd, &(uint64_t){0}, 8, offsetof(Elf64_Ehdr, e_shoff)), 8);
        if (symbolizer_open(fd, "/absent/copy", &symbolizer, NULL) == WICK_OK) {
            n_opened++;
            look_up_at_random(symbolizer, &seed);
            symbolizer_close(symbolizer);
        }
        close(fd);
    }
    assert_true(n_opened > N_ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_its_own_function),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(truncation_leaves_names_without_lines),
        cmocka_unit_test(the_guard_survives_a_page_that_is_gone),
        cmocka_unit_test(corrupt_files_do_no_harm),
    };

    unsetenv("DEBUGINFOD_URLS");
    if (!elf_file_open_path(&self, "/proc/self/exe"))
        return 1;
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    elf_file_close(&self);
    return n_failed;
}
