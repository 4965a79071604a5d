#include "sys/seccomp_filter.h"
#include "unit.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)

/* Gives `verdict` to a socket call whose first argument passes the test against 2. */
static enum filter_outcome judge(uint16_t test, uint32_t verdict, struct system_call call)
{
    struct sock_filter rules[] = {
        LOAD(nr),        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        LOAD(args[0]),   BPF_JUMP(BPF_JMP | test | BPF_K, 2, 0, 1),
        RETURN(verdict), RETURN(SECCOMP_RET_ALLOW)};
    return filter_judge(&(struct sock_fprog){sizeof rules / sizeof *rules, rules}, &call);
}

#define CALL(name, ...) ((struct system_call)SYSTEM_CALL(name, 0, __VA_ARGS__))

static void arguments_are_judged_by_their_values(void **state)
{
    (void)state;
    const uint16_t tests[] = {BPF_JEQ, BPF_JGE, BPF_JSET};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        assert_int_equal(judge(tests[i], SECCOMP_RET_KILL, CALL(socket, 1)), FILTER_ALLOWS);
        assert_int_equal(judge(tests[i], SECCOMP_RET_KILL, CALL(socket, 2)), FILTER_HARMS);
        assert_int_equal(judge(tests[i], SECCOMP_RET_KILL, CALL(socket, CALL_ANY)), FILTER_HARMS);
        assert_int_equal(judge(tests[i], SECCOMP_RET_KILL, CALL(close, CALL_ANY)), FILTER_ALLOWS);
    }
}

static void verdicts_are_ranked(void **state)
{
    (void)state;
    const struct system_call call = CALL(socket, 2);
    assert_int_equal(judge(BPF_JEQ, SECCOMP_RET_LOG, call), FILTER_ALLOWS);
    assert_int_equal(judge(BPF_JEQ, SECCOMP_RET_ERRNO | EPERM, call), FILTER_FAILS);
    assert_int_equal(judge(BPF_JEQ, SECCOMP_RET_ERRNO, call), FILTER_HARMS);
    assert_int_equal(judge(BPF_JEQ, SECCOMP_RET_TRAP, call), FILTER_HARMS);
    assert_int_equal(judge(BPF_JEQ, SECCOMP_RET_USER_NOTIF, call), FILTER_HARMS);
}

static void random_programs_are_read_within_their_bounds(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t n_harmful = 0;
    for (int i = 0; i < 20000; i++) {
        struct sock_filter rules[8];
        for (size_t j = 0; j < 8; j++)
            rules[j] = (struct sock_filter){
                (uint16_t)random_below(&seed, 256), (uint8_t)random_below(&seed, 4),
                (uint8_t)random_below(&seed, 4), (uint32_t)random_below(&seed, 80)};
        n_harmful += filter_judge(&(struct sock_fprog){8, rules}, &CALL(socket, 1)) == FILTER_HARMS;
    }
    assert_true(n_harmful > 19000); /* No small number is a verdict that allows. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_are_judged_by_their_values),
        cmocka_unit_test(verdicts_are_ranked),
        cmocka_unit_test(random_programs_are_read_within_their_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
