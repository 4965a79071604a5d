#include "protocol/attachment.h"
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void a_parcel_holds_up_to_its_limit(void **state)
{
    (void)state;
    char *const data = calloc(ATTACHMENT_MAX_BYTES + 1, 1);
    const int fd = attachment_create();
    struct wick_bytes bytes;
    data[ATTACHMENT_MAX_BYTES - 1] = 'z';
    assert_int_equal(attachment_fill(fd, data, ATTACHMENT_MAX_BYTES + 1), -EMSGSIZE);
    assert_int_equal(attachment_fill(fd, data, ATTACHMENT_MAX_BYTES), 0);
    assert_int_equal(attachment_read(fd, &bytes), 0);
    assert_int_equal(bytes.size, ATTACHMENT_MAX_BYTES);
    assert_int_equal(((const char *)bytes.data)[ATTACHMENT_MAX_BYTES - 1], 'z');
    attachment_free(&bytes);
    free(data);
    close(fd);
}

static void only_a_sealed_memfd_is_read(void **state)
{
    (void)state;
    struct wick_bytes bytes;
    int ends[2];
    const int unsealed = attachment_create();
    assert_int_equal(write(unsealed, "x", 1), 1);
    assert_int_equal(attachment_read(unsealed, &bytes), -EBADMSG);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(attachment_read(ends[0], &bytes), -EBADMSG);
    assert_null(bytes.data);
    close(unsealed);
    close(ends[0]);
    close(ends[1]);
}

static void the_limit_on_files_gives_an_error_and_no_signal(void **state)
{
    (void)state;
    struct rlimit old;
    const int fd = attachment_create();
    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3, old.rlim_max});
    const int result = attachment_fill(fd, "four", 4);
    setrlimit(RLIMIT_FSIZE, &old);
    assert_int_equal(result, -EFBIG);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parcel_holds_up_to_its_limit),
        cmocka_unit_test(only_a_sealed_memfd_is_read),
        cmocka_unit_test(the_limit_on_files_gives_an_error_and_no_signal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
