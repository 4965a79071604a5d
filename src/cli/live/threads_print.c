#include "cli/live/threads_print.h"

#include "arena/labels.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "report/json.h"

#include <inttypes.h>

static const char *const wait_names[] = {
    [WAIT_MUTEX] = "mutex", [WAIT_RWLOCK] = "rwlock", [WAIT_JOIN] = "join"};

struct call_text {
    char text[32];
};

static struct call_text call_text(int64_t number)
{
    struct call_text call;
    const char *const name = remote_call_name(number);
    if (name)
        snprintf(call.text, sizeof call.text, "%s", name);
    else
        snprintf(call.text, sizeof call.text, "syscall_%" PRId64, number);
    return call;
}

static void print_thread(const struct dump_thread *thread, FILE *out)
{
    fprintf(out, "%d \"", thread->tid);
    text_print(out, thread->status.name);
    fputc('"', out);
}

static bool next_label(const struct dump_thread *thread, struct label_pair *pair)
{
    return thread->labels.bytes && labels_next(thread->labels.bytes, thread->labels.size, pair);
}

static void print_labels(const struct dump_thread *thread, FILE *out)
{
    for (struct label_pair pair = {0}; next_label(thread, &pair);) {
        fputs("  ", out);
        text_print(out, pair.key);
        fputc('=', out);
        text_print(out, pair.value);
    }
}

static void print_wait(const struct dump_wait *wait, FILE *out)
{
    if (wait->kind == WAIT_JOIN) {
        fputs("to join ", out);
    } else {
        fprintf(out, "for %s ", wait_names[wait->kind]);
        if (wait->variable)
            text_print(out, wait->variable);
        else
            fprintf(out, "0x%" PRIx64, wait->address);
        fputs(", held by ", out);
    }
    if (wait->owner)
        print_thread(wait->owner, out);
    else if (wait->claimed_owner != 0)
        fprintf(out, "%d, which has exited or is in another process", wait->claimed_owner);
    else
        fputs(wait->kind == WAIT_RWLOCK ? "readers or an unknown writer" : "an unknown thread",
              out);
    fputs(wait->timed ? " (with a timeout)\n" : "\n", out);
}

static void print_deadlock(const struct dump_thread *first, struct terminal terminal, FILE *out)
{
    const struct dump_thread *thread = first;

    fprintf(out, "\n%sDeadlock:%s\n", terminal_style(terminal, STYLE_RED),
            terminal_style(terminal, STYLE_PLAIN));
    do {
        fputs("  ", out);
        print_thread(thread, out);
        fputs(" waits ", out);
        print_wait(&thread->wait, out);
        thread = thread->wait.owner;
    } while (thread != first);
}

static void print_stack(const struct dump_stack *stack, struct terminal terminal, FILE *out)
{
    vec_for_each (frame, &stack->frames) {
        fputs("      ", out);
        text_print(out, frame->function);
        fprintf(out, "  %s", terminal_style(terminal, STYLE_DIM));
        text_print(out, *frame->file ? frame->file : basename(frame->binary));
        if (frame->line != 0)
            fprintf(out, ":%" PRIu32, frame->line);
        if (!*frame->binary)
            fprintf(out, "0x%" PRIx64, frame->address);
        fprintf(out, "%s%s\n", frame->inlined ? " (inlined)" : "",
                terminal_style(terminal, STYLE_PLAIN));
    }
    if (stack->problem)
        fprintf(out, "      [no stack: %s]\n", stack->problem);
    else if (stack->truncated)
        fputs("      [truncated]\n", out);
}

static void print_group(const struct dump *dump, struct dump_group group, struct terminal terminal,
                        FILE *out)
{
    const struct dump_thread *const first = dump->order.items[group.first];

    fprintf(out, "\n%s%zu thread%s %s", terminal_style(terminal, STYLE_BOLD), group.count,
            group.count == 1 ? "" : "s", dump_state_name(first));
    if (first->call.number != REMOTE_NO_CALL)
        fprintf(out, " in %s", call_text(first->call.number).text);
    fputs(terminal_style(terminal, STYLE_PLAIN), out);
    fputs(first->wait.kind != WAIT_NONE ? ", waiting " : "\n", out);
    if (first->wait.kind != WAIT_NONE)
        print_wait(&first->wait, out);

    for (size_t i = 0; i < group.count; i++) {
        const struct dump_thread *const thread = dump->order.items[group.first + i];
        fputs("  ", out);
        print_thread(thread, out);
        if (thread->state_ns != THREAD_AGE_UNKNOWN)
            fprintf(out, " for %s", units_format(thread->state_ns, "nanoseconds").text);
        else if (thread->asleep)
            fputs(" for an unknown time", out);
        print_labels(thread, out);
        fputc('\n', out);
    }
    print_stack(&dump->stacks.items[first->stack], terminal, out);
}

void threads_print(const struct dump *dump, FILE *out)
{
    const struct terminal terminal = terminal_of(out);

    fprintf(out, "Process %d \"", dump->pid);
    text_print(out, dump->status.name);
    fprintf(out, "\": %zu thread%s\n", dump->threads.count, dump->threads.count == 1 ? "" : "s");
    vec_for_each (first, &dump->deadlocks)
        print_deadlock(*first, terminal, out);
    vec_for_each (group, &dump->groups)
        print_group(dump, *group, terminal, out);
}

static json_t *text_or_null(const char *text)
{
    return text ? report_json_text(text) : json_null();
}

static json_t *address_json(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

static json_t *wait_json(const struct dump_wait *wait)
{
    if (wait->kind == WAIT_NONE)
        return json_null();
    return json_pack("{s:s, s:o, s:o, s:o, s:b}", "kind", wait_names[wait->kind], "address",
                     wait->address ? address_json(wait->address) : json_null(), "variable",
                     text_or_null(wait->variable), "owner",
                     wait->owner ? json_integer(wait->owner->tid) : json_null(), "timed",
                     wait->timed);
}

static json_t *labels_json(const struct dump_thread *thread)
{
    json_t *const labels = json_object();
    for (struct label_pair pair = {0}; next_label(thread, &pair);)
        json_object_set_new(labels, pair.key, report_json_text(pair.value));
    return labels;
}

static json_t *group_json(const struct dump *dump, struct dump_group group)
{
    const struct dump_thread *const first = dump->order.items[group.first];
    const struct dump_stack *const stack = &dump->stacks.items[first->stack];
    json_t *threads = json_array();
    json_t *frames = json_array();

    for (size_t i = 0; i < group.count; i++) {
        const struct dump_thread *const thread = dump->order.items[group.first + i];
        threads = report_json_append(threads,
                                     json_pack("{s:i, s:o, s:o, s:o}", "tid", thread->tid, "name",
                                               report_json_text(thread->status.name), "state_ns",
                                               thread->state_ns != THREAD_AGE_UNKNOWN
                                                   ? json_integer(thread->state_ns)
                                                   : json_null(),
                                               "labels", labels_json(thread)));
    }
    vec_for_each (frame, &stack->frames)
        frames = report_json_append(
            frames,
            json_pack("{s:o, s:o, s:I, s:b, s:o, s:o}", "function",
                      report_json_text(frame->function), "file", report_json_text(frame->file),
                      "line", (json_int_t)frame->line, "inlined", frame->inlined, "binary",
                      report_json_text(frame->binary), "address", address_json(frame->address)));
    return json_pack(
        "{s:s, s:s?, s:o, s:o, s:o, s:b, s:s?}", "state", dump_state_name(first), "syscall",
        first->call.number != REMOTE_NO_CALL ? call_text(first->call.number).text : NULL, "wait",
        wait_json(&first->wait), "threads", threads, "frames", frames, "truncated",
        stack->truncated, "problem", stack->problem);
}

static json_t *cycle_json(const struct dump_thread *first)
{
    json_t *tids = json_array();
    const struct dump_thread *thread = first;
    do {
        tids = report_json_append(tids, json_integer(thread->tid));
        thread = thread->wait.owner;
    } while (thread != first);
    return tids;
}

json_t *threads_json(const struct dump *dump)
{
    json_t *deadlocks = json_array();
    json_t *groups = json_array();

    vec_for_each (first, &dump->deadlocks)
        deadlocks = report_json_append(deadlocks, cycle_json(*first));
    vec_for_each (group, &dump->groups)
        groups = report_json_append(groups, group_json(dump, *group));
    return json_pack("{s:i, s:o, s:o, s:o}", "pid", dump->pid, "name",
                     report_json_text(dump->status.name), "deadlocks", deadlocks, "groups", groups);
}
