/* Each reader on a small sample, saved in many ways and damaged in many ways; and the writers. */
#include "unit.h"

#include "formats/formats.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct sample {
    const char *file;
    const char *format;
    const char *folded;
};

static const struct sample texts[] = {
    {"folded.txt", "folded",
     "main;parse;operator new(unsigned long) 3\nmain;parse 2\nmain;caf\xc3\xa9 5\nidle 1\n"},
    {"fractional.txt", "folded", "main;a 1.25\nmain;b 2\n"},
    /* 4096 / (1 - exp(-1)) and 100 / (1 - exp(-50 / 4096)) */
    {"heap.txt", "gperftools-heap", "[libc.so.6];[my app] 6479\n[my app];[libc.so.6] 8242\n"},
    {"jemalloc.txt", "jemalloc", "[libc.so.6];[my app] 6479\n"},
    {"contention.txt", "contention", "[libm.so];[app] 20000\n[libm.so] 1000\n"},
    {"go-count.txt", "go-count", "main.main;main.(*Pool).wait 2\nmain.main 1\n"},
    {"go-traceback.txt", "go-traceback", "main.step;main.(*Pool).wait 1\nmain.main 1\n"},
    {"perf-script.txt", "perf-script",
     "main;helper;std::f<int (int)>(char) 1\nmain;[kernel.kallsyms] 1\ncopy 1\n"},
    {"perf-fields.txt", "perf-script", "[libz.so.1];lex 1\nmain 1\n"},
    /* 524288 / (1 - exp(-1)), and twice that. */
    {"java-heap.txt", "java-heap", "shop.Main.main;shop.Cart.add 829411\nGC 1658822\n"},
    {"java-contention.txt", "java-contention", "JVM_Wait;shop.Cart.add 1400000\n"},
};

static char last_warning[256];

static void keep_warning(void *context, const char *message)
{
    snprintf(context, sizeof last_warning, "%s", message);
}

static byte_vec load(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/fuzz/seeds/%s", TESTS_FOLDER, name);
    const int fd = open(path, O_RDONLY);
    byte_vec bytes = {0};
    assert_true(fd >= 0 && file_read_all(fd, 1 << 20, &bytes));
    close(fd);
    return bytes;
}

static struct wick_profile *read_as(const char *format, const void *bytes, size_t size)
{
    const struct wick_read_options options = {sizeof options, keep_warning, last_warning};
    struct wick_profile *profile;
    struct wick_error err = {0};
    const char *found;
    *last_warning = '\0';
    wick_profile_read(bytes, size, &options, &profile, &found, &err);
    assert_string_equal(err.message, "");
    assert_string_equal(found, format);
    return profile;
}

static struct wick_profile *read_file(const char *format, const char *name)
{
    byte_vec bytes = load(name);
    struct wick_profile *const profile = read_as(format, bytes.items, bytes.count);
    vec_free(&bytes);
    return profile;
}

/* Frees the profile. */
static void expect_folded(struct wick_profile *profile, const char *type, const char *expected)
{
    const struct wick_write_options options = {sizeof options, "folded", type, NULL};
    void *bytes;
    size_t size;
    assert_int_equal(wick_profile_write(profile, &options, &bytes, &size, NULL), WICK_OK);
    char *const text = strndup(bytes, size);
    assert_string_equal(text, expected);
    free(text);
    free(bytes);
    wick_profile_free(profile);
}

static void expect_error(const void *bytes, size_t size, int code, const char *message)
{
    struct wick_profile *profile;
    struct wick_error err = {0};
    const int status = wick_profile_read(bytes, size, NULL, &profile, NULL, &err);
    if (status != code || !strstr(err.message, message))
        fail_msg("expected '%s', but got %d, '%s'", message, status, err.message);
    assert_null(profile);
}

static void append(byte_vec *bytes, const char *text)
{
    for (; *text; text++)
        if (!vec_push(bytes, (uint8_t)*text))
            abort();
}

static void texts_read_alike_however_they_are_saved(void **state)
{
    (void)state;
    static const char *const tops[] = {"", "\xef\xbb\xbf", "\n\n",
                                       "12:00:01 INFO up on port 80\nworker 12 started: ok\n"};
    static const char *const ends[] = {"\n", "\r\n", "\r", " \t\n", "\n\n"};
    for (size_t n = 0; n < ARRAY_COUNT(texts) * ARRAY_COUNT(tops) * ARRAY_COUNT(ends); n++) {
        const struct sample *const sample = &texts[n / ARRAY_COUNT(tops) / ARRAY_COUNT(ends)];
        const size_t top = n / ARRAY_COUNT(ends) % ARRAY_COUNT(tops);
        byte_vec clean = load(sample->file), saved = {0};
        append(&saved, tops[top]);
        vec_for_each (byte, &clean)
            append(&saved, *byte == '\n' ? ends[n % ARRAY_COUNT(ends)] : (char[]){(char)*byte, 0});
        expect_folded(read_as(sample->format, saved.items, saved.count), NULL, sample->folded);
        if (top == 3)
            assert_true(strstr(last_warning, "skipped 2 lines") && strstr(last_warning, "line 1"));
        else
            assert_string_equal(last_warning, "");
        vec_free(&clean);
        vec_free(&saved);
    }
}

static void utf16_reads_in_either_order_by_its_mark(void **state)
{
    (void)state;
    for (size_t n = 4; n < ARRAY_COUNT(texts) * 4; n++) {
        const struct sample *const sample = &texts[n / 4];
        byte_vec ascii = load(sample->file), wide = {0};
        if (n & 2)
            append(&wide, n & 1 ? "\xfe\xff" : "\xff\xfe");
        vec_for_each (byte, &ascii)
            assert_true(vec_push(&wide, n & 1 ? 0 : *byte) && vec_push(&wide, n & 1 ? *byte : 0));
        if (n & 2) {
            expect_folded(read_as(sample->format, wide.items, wide.count), NULL, sample->folded);
            expect_error(wide.items, wide.count - 1, WICK_ERR_FORMAT, "UTF-16 text is cut short");
        } else {
            expect_error(wide.items, wide.count, WICK_ERR_FORMAT, "without a byte-order mark");
        }
        vec_free(&ascii);
        vec_free(&wide);
    }
    expect_error("\xff\xfe\x00\xdc\x31\x00", 6, WICK_ERR_FORMAT,
                 "at byte 2: the UTF-16 text is corr");
    expect_folded(read_file("folded", "utf16.txt.gz"), NULL, "main;\xf0\x9f\x94\xa5 2\n");
}

static void cpu_profiles_read_in_every_layout(void **state)
{
    (void)state;
    static const uint32_t words[] = {0,     3, 0, 10,    0,     2, 2, 0x100,
                                     0x201, 1, 2, 0x110, 0x301, 0, 1, 0};
    for (size_t layout = 0; layout < 4; layout++) {
        const size_t width = layout & 2 ? 8 : 4;
        uint8_t bytes[sizeof words * 2] = {0};
        for (size_t i = 0; i < ARRAY_COUNT(words) * 4; i++)
            bytes[i / 4 * width + (layout & 1 ? width - 1 - i % 4 : i % 4)] =
                (uint8_t)(words[i / 4] >> (i % 4 * 8));
        const size_t size = ARRAY_COUNT(words) * width;
        struct wick_profile *const profile = read_as("gperftools-cpu", bytes, size);
        assert_int_equal(profile->locations.items[0].address, 0x100);
        assert_int_equal(profile->locations.items[1].address, 0x200);
        expect_folded(profile, NULL, "<unknown>;<unknown> 30000\n");
        for (size_t cut = 3 * width; cut < size; cut++)
            expect_error(bytes, cut, WICK_ERR_FORMAT, "cut short");
    }
    expect_folded(read_file("gperftools-cpu", "java-cpu.bin"), "samples", "GC;a.B.run 2\n");
}

static void mappings_are_kept_for_symbolizing(void **state)
{
    (void)state;
    struct wick_profile *profile = read_file("gperftools-heap", "heap.txt");
    assert_int_equal(profile->mappings.count, 2);
    assert_string_equal(profile->mappings.items[0].filename, "/srv/my app");
    assert_int_equal(profile->mappings.items[1].file_offset, 0x1000);
    assert_int_equal(profile->locations.items[0].address, 0x400100);
    wick_profile_free(profile);

    profile = read_file("contention", "contention.txt");
    assert_string_equal(profile->mappings.items[0].filename, "/srv/app");
    assert_string_equal(profile->mappings.items[0].build_id, "abc123");
    assert_int_equal(profile->mappings.items[0].file_offset, 0x1000);
    expect_folded(profile, "contentions", "[libm.so];[app] 30\n[libm.so] 10\n");
}

/* Frees the profile. */
static void expect_labels(struct wick_profile *profile, size_t index, const char *expected)
{
    const struct wick_sample sample = profile_sample(profile, index);
    char text[256] = "", *end = text;
    for (const struct wick_label *at = sample.labels; at < sample.labels + sample.n_labels; at++)
        end += *at->text ? sprintf(end, "%s=%s|", at->key, at->text)
                         : sprintf(end, "%s=%d|", at->key, (int)at->number);
    assert_string_equal(text, expected);
    wick_profile_free(profile);
}

static void labels_and_events_are_kept(void **state)
{
    (void)state;
    expect_labels(read_file("go-traceback", "go-traceback.txt"), 1,
                  "goroutine=18|job=a], b|state=chan receive|wait_minutes=5|locked_to_thread=true|"
                  "created_by=main.start|");
    expect_labels(read_file("go-count", "go-count.txt"), 0, "job=a \"b\", c|user=7|");
    expect_labels(read_file("perf-script", "perf-script.txt"), 0,
                  "event=cpu-clock:u|comm=GC Thread 1|pid=40|tid=41|");
    expect_folded(read_file("perf-script", "perf-script.txt"), "page-faults",
                  "main;[kernel.kallsyms] 7\n");
}

static void go_labels_are_read_in_each_form(void **state)
{
    (void)state;
    static const char *const headers[] = {
        "[select, 2 minutes] {job: a/b.c, \"k 2\": \"}]:\\u00e9\\U0001f525\\x21\"}:",
        "[select, 2 minutes labels:{\"job\": \"a/b.c\", \"k 2\": \"}]:\xc3\xa9\\U0001f525!\"}]:"};
    for (size_t i = 0; i < ARRAY_COUNT(headers); i++) {
        char text[256];
        snprintf(text, sizeof text, "goroutine 8 %s\nf()\n\ta.go:1\n", headers[i]);
        expect_labels(
            read_as("go-traceback", text, strlen(text)), 0,
            "goroutine=8|job=a/b.c|k 2=}]:\xc3\xa9\xf0\x9f\x94\xa5!|state=select|wait_minutes=2|");
    }
}

static void speedscope_profiles_add_up_in_one_unit(void **state)
{
    (void)state;
    expect_folded(read_file("speedscope", "speedscope.json"), "time",
                  "main;pay 80000000\npay;main 1500000\nmain 1000000000\npay 2500000\n");
    expect_labels(read_file("speedscope", "speedscope.json"), 2, "profile=two|");
}

/* Two records with the leaves 0x100 and 0x110. Those that follow are as given, or else differ. */
static size_t count_frames(uint64_t second, uint64_t third)
{
    const uint64_t words[] = {0, 3, 0,     10,     0,
                              1, 3, 0x100, second, third == 1 ? 0x100 : third ?: 0x201,
                              1, 3, 0x110, second, third == 1 ? 0x110 : third ?: 0x301,
                              0, 1, 0};
    byte_vec bytes = {0};
    assert_true(vec_append(&bytes, words, sizeof words));
    append(&bytes, "0-1000 r-xp 0 00:00 1 /app\n1000-2000 r-xp 0 00:00 2 /lib/libc.so.6\n");
    struct wick_profile *const profile = read_as("gperftools-cpu", bytes.items, bytes.count);
    const size_t count = profile_sample(profile, 0).n_locations;
    wick_profile_free(profile);
    vec_free(&bytes);
    return count;
}

static void a_shared_caller_is_left_out_only_if_it_is_a_signal_handler(void **state)
{
    (void)state;
    enum { DIFFERENT, THE_LEAF };
    assert_int_equal(count_frames(0x400, DIFFERENT), 3);
    assert_int_equal(count_frames(0x400, 0x500), 3);
    assert_int_equal(count_frames(0x124a, DIFFERENT), 3);
    assert_int_equal(count_frames(0x1240, 0x500), 3);
    assert_int_equal(count_frames(0x1240, DIFFERENT), 2);
    assert_int_equal(count_frames(0x400, THE_LEAF), 1);
}

#define SPEEDSCOPE "{\"shared\":{\"frames\":[{\"name\":\"a\"}]},\"profiles\":[{"

static void damage_is_named_with_its_place(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int code;
        const char *message;
    } cases[] = {
        {"listening on port 80\n", WICK_ERR_FORMAT, "wick reads (pprof, gperftools-cpu,"},
        {"a;b 1\na;c", WICK_ERR_FORMAT, "line 2: cut short"},
        {"a 1\nb 9223372036854775808\n", WICK_ERR_LIMIT, "line 2: a value overflows"},
        {"a 99999999999999999999999\n", WICK_ERR_LIMIT, "line 1: a value overflows"},
        {"a 9223372036854775807\na 1\n", WICK_ERR_LIMIT, "line 2: a sum"},
        {"a 9223372036854775807\nb 0.5\n", WICK_ERR_LIMIT, "line 2: a value overflows"},
        {"heap profile: 1: 2 [", WICK_ERR_FORMAT, "line 1: cut short"},
        {"heap profile: 1: 2 [1: 2] @ odd\n", WICK_ERR_FORMAT, "but found 'odd'"},
        {"heap profile: 1: 2 [1: 2] @ heap/2\n0: 2 [1: 2] @ 0x1\n", WICK_ERR_FORMAT, "no objects"},
        {"heap profile: 1: 2 [1: 2] @ heap/2\n1: 2 [1: 2] @ 0x1 0xz\n", WICK_ERR_FORMAT,
         "line 2: corrupt: expected an address"},
        {"heap_v2/1\nt*: 1: 2 [0: 0]\n@ 0x1\n", WICK_ERR_FORMAT, "line 3: cut short"},
        {"--- mutex:\ncycles/second=1\n9000000000000 1 @ 0x1\n", WICK_ERR_LIMIT, "line 3: a value"},
        {"goroutine profile: total 3\n2 @ 0x1\n", WICK_ERR_FORMAT, "2 of the header's 3"},
        {"goroutine 1 [running]:\nmain.f(0x1", WICK_ERR_FORMAT, "line 2: cut short"},
        {"goroutine 1 [a]:\ngoroutine x [b]:\nf()\n\ta.go:1\n", WICK_ERR_FORMAT, "line 2: corrupt"},
        {"--- heapz 1 ---\nresolution = words\n", WICK_ERR_FORMAT, "line 2: corrupt"},
        {"--- heapz 1 ---\n8 0 @ 0x1\n", WICK_ERR_FORMAT, "line 2: corrupt: a record has bytes"},
        {SPEEDSCOPE, WICK_ERR_FORMAT, "the JSON is cut short"},
        {SPEEDSCOPE "\"type\":\"sampled\",\"samples\":[[1]],\"weights\":[1]}]}", WICK_ERR_FORMAT,
         "profile 0: sample 0: corrupt: it names a frame"},
        {SPEEDSCOPE "\"type\":\"sampled\",\"samples\":[[0]],\"weights\":[]}]}", WICK_ERR_FORMAT,
         "1 samples and 0 weights"},
        {SPEEDSCOPE "\"type\":\"evented\",\"events\":[{\"type\":\"O\",\"frame\":0,\"at\":1}]}]}",
         WICK_ERR_FORMAT, "profile 0: cut short"},
        {"PERFILE2h", WICK_ERR_FORMAT, "`perf script -i FILE"},
        {"\x28\xb5\x2f\xfd\x04", WICK_ERR_FORMAT, "`zstd -dc FILE"},
        {"\xef\xbb\xbf# callgrind format\r\nfn=a\r\n16 20\r\n", WICK_ERR_FORMAT, "is a callgrind"},
        {"{\"nodes\": [{\"id\": 1, \"callFrame\": {}}]}", WICK_ERR_FORMAT, "is a V8 CPU profile"},
        {"a 1 2.0: 3 cycles:\n\t1f f (/a)\n\t2f g (/", WICK_ERR_FORMAT, "line 3: cut short"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        expect_error(cases[i].text, strlen(cases[i].text), cases[i].code, cases[i].message);
}

static void limits_are_enforced(void **state)
{
    (void)state;
    byte_vec text = {0};
    for (int i = 0; i < WICK_PROFILE_MAX_DEPTH; i++)
        append(&text, "f;");
    append(&text, "f 1\n");
    expect_error(text.items, text.count, WICK_ERR_LIMIT, "line 1: a stack is deeper");
    wick_profile_free(read_as("folded", text.items + 2, text.count - 2));
    text.items[text.count / 2] = '\0';
    expect_error(text.items, text.count, WICK_ERR_FORMAT, "line 1: the text is corrupt");

    text.count = 0;
    while (text.count < WICK_PROFILE_MAX_LINE_BYTES)
        append(&text, "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz");
    append(&text, " 1\n");
    expect_error(text.items, text.count, WICK_ERR_LIMIT, "line 1: the line is longer");
    vec_free(&text);
}

static void odd_names_stay_one_frame(void **state)
{
    (void)state;
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "n", "count");
    const wick_id stack[] = {wick_profile_add_frame(profile, "a;b\nc"),
                             wick_profile_add_frame(profile, "#root")};
    const int64_t value = -4;
    wick_profile_add_sample(profile, &(struct wick_sample){stack, 2, &value, 1, NULL, 0});
    wick_profile_add_sample(profile, &(struct wick_sample){NULL, 0, &value, 1, NULL, 0});

    void *bytes;
    size_t size;
    struct wick_error err;
    struct wick_write_options options = {.size = sizeof options, .format = "speedscope"};
    assert_int_equal(wick_profile_write(profile, &options, &bytes, &size, &err), WICK_ERR_ARGUMENT);
    options.format = "svg";
    assert_int_equal(wick_profile_write(profile, &options, &bytes, &size, &err),
                     WICK_ERR_NOT_FOUND);
    assert_non_null(strstr(err.message, "pprof, folded, speedscope"));
    expect_folded(profile, NULL, "_root;a:b\\x0ac -4\n[empty] -4\n");
}

static void random_stacks_survive_round_trips(void **state)
{
    (void)state;
    static const char *const names[] = {"a;", "b c;", "f(int, char) 2;", "\xc3\xa9;", "x@y;"};
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        byte_vec text = {0};
        for (int line = 0; line < 10; line++) {
            append(&text, "main;");
            for (uint64_t depth = random_below(&seed, 6); depth > 0; depth--)
                append(&text, names[random_below(&seed, ARRAY_COUNT(names))]);
            char leaf[64];
            snprintf(leaf, sizeof leaf, "leaf%d %d%s\n", line, 1 + (int)random_below(&seed, 999999),
                     random_below(&seed, 20) ? "" : ".000301");
            append(&text, leaf);
        }
        struct wick_profile *const profile = read_as("folded", text.items, text.count);
        void *bytes;
        size_t size;
        assert_int_equal(wick_profile_write(profile, NULL, &bytes, &size, NULL), WICK_OK);
        assert_true(vec_push(&text, '\0'));
        expect_folded(read_as("pprof", bytes, size), NULL, (const char *)text.items);
        free(bytes);
        const struct wick_write_options json = {.size = sizeof json, .format = "speedscope"};
        assert_int_equal(wick_profile_write(profile, &json, &bytes, &size, NULL), WICK_OK);
        expect_folded(read_as("speedscope", bytes, size), NULL, (const char *)text.items);
        wick_profile_free(profile);
        free(bytes);
        vec_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_read_alike_however_they_are_saved),
        cmocka_unit_test(utf16_reads_in_either_order_by_its_mark),
        cmocka_unit_test(cpu_profiles_read_in_every_layout),
        cmocka_unit_test(mappings_are_kept_for_symbolizing),
        cmocka_unit_test(labels_and_events_are_kept),
        cmocka_unit_test(go_labels_are_read_in_each_form),
        cmocka_unit_test(speedscope_profiles_add_up_in_one_unit),
        cmocka_unit_test(a_shared_caller_is_left_out_only_if_it_is_a_signal_handler),
        cmocka_unit_test(damage_is_named_with_its_place),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(odd_names_stay_one_frame),
        cmocka_unit_test(random_stacks_survive_round_trips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
