/* Turns a path's exit into the caller's registers, and into a rule where one fits. */
#include "unwind/arch.h"
#include "unwind/x86_64/context.h"
#include "unwind/x86_64/path.h"

static const uint8_t DWARF_NUMBERS[MACHINE_REGISTERS] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                         8, 9, 10, 11, 12, 13, 14, 15};

/* What holds once a path has left its function. */
struct exit {
    enum step step;
    struct rule rule;
    uint64_t pc;
    uint64_t values[ARCH_GENERAL_REGISTERS];
    uint32_t known;
};

static enum step evaluate(const struct walk *walk, const struct symbol *symbol, uint64_t *value)
{
    if (symbol->root >= MACHINE_REGISTERS)
        return STEP_NO_RULE;
    if (!register_is_known(&walk->registers, DWARF_NUMBERS[symbol->root]))
        return STEP_UNKNOWN_REGISTER;
    *value = walk->registers.values[DWARF_NUMBERS[symbol->root]];
    for (size_t i = 0;; i++) {
        *value += (uint64_t)(int32_t)symbol->offsets[i];
        if (i == symbol->n_loads)
            return STEP_OK;
        if (!walk_load(walk, *value, value))
            return STEP_NO_RULE;
    }
}

/* How far below `cfa` the symbol was loaded from, or 0 if it is anything else. */
static uint32_t depth_below(const struct symbol *cfa, const struct symbol *symbol)
{
    if (symbol->root != cfa->root || symbol->n_loads != 1 || symbol->offsets[1] != 0)
        return 0;
    return cfa->offsets[0] - symbol->offsets[0];
}

static struct rule compact(const struct machine *machine, const struct symbol *pc)
{
    const struct symbol *cfa = &machine->registers[MACHINE_RSP];
    const struct symbol *fp = &machine->registers[MACHINE_RBP];
    bool fp_is_unchanged = fp->root == MACHINE_RBP && fp->n_loads == 0 && fp->offsets[0] == 0;
    struct rule rule = rule_of_kind(RULE_NO_TABLE);

    if (cfa->n_loads == 0 && (cfa->root == MACHINE_RSP || cfa->root == MACHINE_RBP) &&
        depth_below(cfa, pc) == 8 && (fp_is_unchanged || depth_below(cfa, fp) != 0))
        rule_pack(&rule, cfa->root == MACHINE_RSP ? RULE_DECODED_SP : RULE_DECODED_FP,
                  cfa->offsets[0], depth_below(cfa, fp));
    return rule;
}

/* Takes the return address off the machine's stack, and leaves the machine as it was. */
static void take_exit(const struct walk *walk, struct path *path, struct exit *exit)
{
    struct machine *machine = &path->machine;
    const struct symbol sp = machine->registers[MACHINE_RSP];
    const struct symbol pc = machine_pop(machine);

    machine->registers[MACHINE_RSP] = symbol_plus(sp, 8 + path->popped_bytes);
    exit->rule = compact(machine, &pc);
    exit->known = 0;
    exit->step = evaluate(walk, &pc, &exit->pc);
    for (size_t i = 0; i < MACHINE_REGISTERS; i++) {
        unsigned number = DWARF_NUMBERS[i];
        if ((number == UNWIND_SP || ARCH_CALLEE_SAVED >> number & 1) &&
            evaluate(walk, &machine->registers[i], &exit->values[number]) == STEP_OK)
            exit->known |= 1U << number;
    }
    machine->registers[MACHINE_RSP] = sp;
    if (exit->step != STEP_OK)
        return;
    if (!(exit->known >> UNWIND_SP & 1) ||
        exit->values[UNWIND_SP] <= walk->registers.values[UNWIND_SP])
        exit->step = STEP_NO_RULE;
    else if (!arch_is_return_address(walk, exit->pc))
        exit->step = STEP_BAD_MEMORY;
}

/* After a call that never returns, a path runs on into the next function, and finds "its" return
 * address where sp stood at that call. Such an exit holds only if the callee does return. Uses up
 * the path. */
static bool ran_off_the_end(struct walk *walk, struct path *path)
{
    uint64_t callee;
    int32_t rise;

    for (unsigned strategy = 0; strategy < PATH_STRATEGIES; strategy++) {
        if (path->call_end == 0 ||
            !symbol_distance(&path->machine.registers[MACHINE_RSP], &path->call_sp, &rise) ||
            rise > 0)
            return false;
        if (rise < 0 || !x86_find_call(walk, path->call_end, &callee))
            return true;
        if (callee == 0)
            return path->call_end + 1 != path->pc; /* No function is just a `ret`. */
        path_start(path, callee, false, 0);
        if (path_follow(path, walk) != PATH_RETURN)
            return true;
    }
    return true;
}

/* A computed jump is a tail call, or a switch whose cases usually come next. Whichever it is gives
 * a real caller, so one that has no rival is right. */
static void settle_computed_jump(struct walk *walk, struct path *path, struct exit *exit)
{
    struct exit as_switch;
    enum path_end end;
    int32_t rise;

    take_exit(walk, path, exit);
    if (path->call_end &&
        symbol_distance(&path->machine.registers[MACHINE_RSP], &path->call_sp, &rise) && rise <= 0)
        exit->step = STEP_NO_RULE;
    do
        end = path_follow(path, walk);
    while (end == PATH_COMPUTED_JUMP);

    if (end == PATH_RETURN || end == PATH_TAIL_CALL) {
        take_exit(walk, path, &as_switch);
        if (as_switch.step != STEP_OK || ran_off_the_end(walk, path))
            return;
        if (exit->step != STEP_OK)
            *exit = as_switch;
        else if (exit->values[UNWIND_SP] != as_switch.values[UNWIND_SP])
            exit->step = STEP_NO_RULE;
    } else {
        exit->step = STEP_NO_RULE;
    }
}

/* Returns true if the path's exit settles the matter, for better or worse. */
static bool try_exit(struct walk *walk, struct path *path, struct exit *exit)
{
    bool is_certain = path->call_end == 0;

    take_exit(walk, path, exit);
    if (ran_off_the_end(walk, path)) {
        exit->step = STEP_NO_RULE;
        return false;
    }
    if (exit->step == STEP_OK)
        return true;
    exit->rule = rule_of_kind(RULE_NO_TABLE);
    /* The code will surely return to something that made no call, as after Go's preemption. The
     * frame pointer would skip that frame. */
    return exit->step == STEP_UNKNOWN_REGISTER || (is_certain && exit->step == STEP_BAD_MEMORY);
}

static void find_exit(struct walk *walk, struct exit *exit)
{
    struct path path;
    unsigned jumping_strategy = PATH_STRATEGIES;
    bool all_dead = true, has_choices = true;

    for (unsigned strategy = 0; strategy < PATH_STRATEGIES && has_choices; strategy++) {
        path_start(&path, walk->registers.pc, !walk->interrupted, strategy);
        enum path_end end = path_follow(&path, walk);

        has_choices = path.n_branches > 0;
        all_dead &= end == PATH_DEAD;
        if ((end == PATH_RETURN || end == PATH_TAIL_CALL) && try_exit(walk, &path, exit))
            return;
        if (end == PATH_COMPUTED_JUMP)
            jumping_strategy = strategy;
    }
    exit->step = STEP_NO_RULE;
    if (jumping_strategy < PATH_STRATEGIES) {
        path_start(&path, walk->registers.pc, !walk->interrupted, jumping_strategy);
        if (path_follow(&path, walk) == PATH_COMPUTED_JUMP)
            settle_computed_jump(walk, &path, exit);
        if (exit->step != STEP_OK)
            exit->step = STEP_NO_RULE;
    }
    exit->rule = rule_of_kind(all_dead ? RULE_UNDECODABLE : RULE_NO_TABLE);
}

enum step arch_step_by_decoding(struct walk *walk, struct rule *rule)
{
    struct unwind_registers *registers = &walk->registers;
    struct exit exit = {0};

    find_exit(walk, &exit);
    *rule = exit.rule;
    if (exit.step != STEP_OK)
        return exit.step;
    walk->in_chain = register_is_known(registers, UNWIND_FP) &&
                     registers->values[UNWIND_FP] == exit.values[UNWIND_SP] - 16;
    for (size_t i = 0; i < ARCH_GENERAL_REGISTERS; i++)
        registers->values[i] = exit.values[i];
    registers->known = exit.known;
    registers->pc = exit.pc;
    walk->interrupted = false;
    return STEP_OK;
}
