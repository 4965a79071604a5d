#include "unit.h"
#include "upload/spool/entry.h"

#include <sys/mman.h>
#include <unistd.h>

static byte_vec encoded(void)
{
    byte_vec bodies[] = {{(uint8_t[]){1, 2}, 2, 2}, {(uint8_t[]){3}, 1, 1}};
    byte_vec content = {0};
    assert_true(spool_entry_pack(&(upload_parts){bodies, 2, 2}, &content));
    const struct upload_label labels[] = {{"zone", "a"}, {"tier", "web"}};
    const struct upload upload = {"cpu",          NULL, "shop", labels, ARRAY_COUNT(labels),
                                  .id = {1, 2, 3}};
    byte_vec bytes = {0};
    assert_true(spool_entry_encode("there", &upload, &content, &bytes));
    vec_free(&content);
    return bytes;
}

static int decode(const byte_vec *bytes, size_t size)
{
    struct spool_entry entry = {0};
    assert_true(vec_append(&entry.bytes, bytes->items, size));
    const int status = spool_entry_decode(&entry, NULL);
    spool_entry_free(&entry);
    return status;
}

static void saved_counts_come_back_with_the_upload(void **state)
{
    (void)state;
    byte_vec bytes = encoded();
    const int fd = memfd_create("entry", MFD_CLOEXEC);
    assert_true(file_write_all(fd, bytes.items, bytes.count));
    assert_true(spool_entry_save_counts(&(struct spool_entry){.n_arrived = 3, .n_strikes = 2}, fd));

    struct spool_entry entry = {0};
    lseek(fd, 0, SEEK_SET);
    assert_true(file_read_all(fd, bytes.count, &entry.bytes));
    assert_int_equal(spool_entry_decode(&entry, NULL), WICK_OK);
    assert_int_equal(entry.n_arrived, 3);
    assert_int_equal(entry.n_strikes, 2);
    assert_int_equal(entry.upload.id[2], 3);
    assert_int_equal(entry.parts.count, 2);
    assert_int_equal(entry.parts.items[0].count, 2);
    assert_int_equal(entry.parts.items[1].items[0], 3);
    assert_string_equal(entry.identity, "there");
    assert_string_equal(entry.upload.service, "shop");
    assert_int_equal(entry.upload.n_labels, 2);
    assert_string_equal(entry.upload.labels[1].value, "web");
    spool_entry_free(&entry);
    vec_free(&bytes);
    close(fd);
}

static void every_cut_and_flipped_bit_is_noticed(void **state)
{
    (void)state;
    byte_vec bytes = encoded();
    for (size_t at = 0; at < bytes.count; at++) {
        assert_int_equal(decode(&bytes, at), WICK_ERR_FORMAT);
        for (unsigned bit = 0; bit < 8; bit++) {
            bytes.items[at] ^= 1U << bit;
            assert_int_not_equal(decode(&bytes, bytes.count), WICK_OK);
            bytes.items[at] ^= 1U << bit;
        }
    }
    vec_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_counts_come_back_with_the_upload),
        cmocka_unit_test(every_cut_and_flipped_bit_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
