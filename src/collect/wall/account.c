#include "collect/wall/account.h"

static struct sample sample_or_stand_in(const struct wall_account *account,
                                        const struct wall_stack *stack, const char *name,
                                        struct frame *stand_in)
{
    const struct process *process = account->process;
    struct sample sample = process_sample(process, &kind_wall);
    sample.frames = stack->frames.items;
    sample.n_frames = stack->frames.count;
    sample.thread_name = account->thread_name;
    sample.labels = stack->labels;
    if (sample.n_frames == 0) {
        *stand_in = collector_frame(process->collector, name);
        sample.frames = stand_in;
        sample.n_frames = 1;
    }
    return sample;
}

struct sample wall_running_sample(const struct wall_account *account, struct frame *stand_in)
{
    return sample_or_stand_in(account, &account->running_stack, "[not caught running]", stand_in);
}

struct sample wall_sleeping_sample(const struct wall_account *account, struct frame *stand_in)
{
    return sample_or_stand_in(account, &account->sleeping_stack, "[not caught asleep]", stand_in);
}

/* Returns what was paid. The count is the thread's time in periods, with the remainder carried. */
static int64_t pay(struct wall_account *account, struct sample sample, const char *state,
                   const char *call, int64_t ns)
{
    if (ns <= 0)
        return 0;
    struct collector *const collector = account->process->collector;
    struct tag tags[2] = {collector_text_tag(collector, "state", state)};
    if (call)
        tags[1] = collector_text_tag(collector, "syscall", call);
    sample.tags = collector_tags(collector, tags, call ? 2 : 1);

    const int64_t period = (int64_t)collector->settings.wall_period_ns;
    const int64_t rounded_ns = account->paid_ns + period / 2;
    sample.values[0] = (rounded_ns + ns) / period - rounded_ns / period;
    sample.values[1] = ns;
    account->paid_ns += ns;
    sink_add(collector->sink, &sample);
    return ns;
}

static void pay_busy(struct wall_account *account, double share)
{
    struct frame stand_in;
    const struct sample sample = wall_running_sample(account, &stand_in);
    account->running_ns -=
        pay(account, sample, "running", NULL, (int64_t)((double)account->running_ns * share));
    account->runnable_ns -=
        pay(account, sample, "runnable", NULL, (int64_t)((double)account->runnable_ns * share));
}

void wall_pay_samples(struct wall_account *account)
{
    int64_t left_ns = 0;
    vec_for_each (sample, &account->samples)
        left_ns += sample->ns;
    vec_for_each (sample, &account->samples) {
        wall_stack_free(&account->running_stack);
        account->running_stack = sample->stack;
        pay_busy(account, (double)sample->ns / (double)left_ns);
        left_ns -= sample->ns;
    }
    account->samples.count = 0;
}

void wall_pay_sleep(struct wall_account *account, int64_t ns)
{
    struct frame stand_in;
    account->asleep_ns -= pay(account, wall_sleeping_sample(account, &stand_in),
                              account->sleeping_state ?: "sleeping", account->sleeping_call,
                              ns < account->asleep_ns ? ns : account->asleep_ns);
}

void wall_pay_all(struct wall_account *account)
{
    wall_pay_samples(account);
    pay_busy(account, 1);
    wall_pay_sleep(account, account->asleep_ns);
}

void wall_stack_free(struct wall_stack *stack)
{
    vec_free(&stack->frames);
    free(stack->labels);
    stack->labels = NULL;
}

void wall_account_free(struct wall_account *account)
{
    vec_for_each (sample, &account->samples)
        wall_stack_free(&sample->stack);
    vec_free(&account->samples);
    wall_stack_free(&account->running_stack);
    wall_stack_free(&account->sleeping_stack);
}
