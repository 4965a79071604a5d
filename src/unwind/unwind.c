/* The walk. It normally follows sp and fp alone, by cached rules. Two rare events make it start
 * again with more care: a rule that needs another register, and a table that proves false. */
#include "unwind/unwind.h"

#include "unwind/recent.h"
#include "unwind/step.h"

enum {
    MAX_INSTRUCTIONS = 8192, /* Decoded in one walk. */
    MAX_DESCENTS = 16,
    PREFETCHED_STACK_BYTES = 4096,
    CACHE_LINE_BYTES = 64,
};

/* The frames so far, and how to treat them. Depths count from 1 at the leaf. */
struct trace {
    uint64_t *frames, *stack_pointers;
    struct unwind_recent *recent;
    size_t n_frames, max_frames;
    size_t exact_depth;      /* Frames down to here recover every register. */
    size_t distrusted_depth; /* This frame's table is ignored. */
};

static inline uint64_t frame_of(const struct unwind_module *module, uint64_t address)
{
    return module ? unwind_frame(module->id, address - module->bias) : unwind_frame(0, address);
}

static struct unwind_recent *recent_rules(const struct unwind_space *space)
{
    const uint64_t thread = space->direct_end * UINT64_C(0x9e3779b97f4a7c15) >> 48;
    return &space->cache->recent[thread % UNWIND_RECENT_PAGES];
}

/* Asks at once for the memory that the walk would miss line by line. Returns the thread's recent
 * rules. */
static struct unwind_recent *prefetch(const struct unwind_space *space,
                                      const struct unwind_registers *registers)
{
    struct unwind_recent *const recent = recent_rules(space);
    const uint64_t sp = registers->values[UNWIND_SP];

    for (size_t at = 0; at < sizeof *recent; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)recent + at);
    for (uint64_t line = sp; line >= space->direct_start && line < space->direct_end &&
                             line - sp < PREFETCHED_STACK_BYTES;
         line += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)line);
    return recent;
}

static inline struct rule cached_rule(struct unwind_cache *cache, struct unwind_recent *recent,
                                      uint64_t key)
{
    struct rule rule = recent_get(recent, key);
    if (__builtin_expect(rule_kind(rule) == RULE_NONE, 0)) {
        rule = rule_cache_get(cache, key);
        recent_put(recent, key, rule);
    }
    return rule;
}

/* Only plain rules are kept, since the others may yet be improved. */
static inline struct rule placed_rule(struct unwind_place *place, struct unwind_cache *cache,
                                      struct unwind_recent *recent, uint64_t key)
{
    if (__builtin_expect(place->key == key, 1))
        return (struct rule){place->rule};
    const struct rule rule = cached_rule(cache, recent, key);
    if (rule_kind(rule) == RULE_SP || rule_kind(rule) == RULE_FP)
        *place = (struct unwind_place){key, rule.bits};
    return rule;
}

/* The hot path: records and leaves each frame whose rule is cached and plain, and whose slots can
 * be loaded directly. Stops before the first other one. `places` may be NULL. */
__attribute__((always_inline)) static inline void run_cached(struct walk *walk, struct trace *trace,
                                                             struct unwind_places *places)
{
    struct unwind_registers *registers = &walk->registers;
    struct unwind_cache *cache = walk->space->cache;
    const uint64_t direct_end = walk->space->direct_end;
    uint64_t pc = registers->pc, sp = registers->values[UNWIND_SP],
             fp = registers->values[UNWIND_FP];
    uint64_t *const first = trace->frames + trace->n_frames;
    uint64_t *const last = trace->frames + trace->max_frames;
    uint64_t *out = first;
    bool interrupted = walk->interrupted;

    if (walk->guessed || sp < walk->space->direct_start || sp >= direct_end ||
        !register_is_known(registers, UNWIND_FP))
        return;
    while (out < last && pc != 0) {
        uint64_t address = pc - !interrupted;
        const struct unwind_module *module = walk_module(walk, address);
        uint64_t key = rule_key(module, pc, interrupted);
        if (key == 0)
            break;

        const struct rule rule =
            places ? placed_rule(&places->at[sp / 16 % UNWIND_PLACES], cache, trace->recent, key)
                   : cached_rule(cache, trace->recent, key);
        uint64_t cfa = sp + rule_offset(rule);
        if (rule_kind(rule) != RULE_SP) {
            cfa = fp + rule_offset(rule);
            if (rule_kind(rule) != RULE_FP || cfa < sp + 8)
                break;
        }
        uint64_t fp_depth = rule_fp_depth(rule);
        if (cfa > direct_end || fp_depth > cfa - sp)
            break;
        uint64_t return_depth = rule_return_depth(rule);
        if (ARCH_HAS_LINK &&
            (return_depth ? return_depth > cfa - sp
                          : !interrupted || !register_is_known(registers, ARCH_LINK)))
            break;
        if (!places && trace->stack_pointers)
            trace->stack_pointers[out - trace->frames] = sp;
        *out++ = frame_of(module, address);
        pc = arch_strip(return_depth ? load_directly(cfa - return_depth)
                                     : registers->values[ARCH_LINK]);
        if (fp_depth)
            fp = load_directly(cfa - fp_depth);
        sp = cfa;
        interrupted = false;
    }
    if (out == first)
        return;
    trace->n_frames += (size_t)(out - first);
    registers->pc = pc;
    registers->values[UNWIND_SP] = sp;
    registers->values[UNWIND_FP] = fp;
    registers->known = 1U << UNWIND_SP | 1U << UNWIND_FP;
    walk->interrupted = false;
}

/* Applies a rule, which may be improved on the way. */
static enum step apply(struct walk *walk, struct rule *rule, bool exact)
{
    switch (rule_kind(*rule)) {
    case RULE_SP:
    case RULE_FP:
        if (ARCH_HAS_LINK && walk->sp_is_bound)
            return step_from_record(walk, *rule);
        if (rule_kind(*rule) == RULE_FP && !register_is_known(&walk->registers, UNWIND_FP))
            return step_by_prologue(walk, *rule);
        return exact ? step_by_full_row(walk) : step_by_rule(walk, *rule);
    case RULE_FULL_ROW:
        return ARCH_HAS_LINK && walk->sp_is_bound ? STEP_NO_RULE : step_by_full_row(walk);
    case RULE_ROOT:
        return STEP_ROOT;
    case RULE_PLANTED_ROOT:
        return STEP_PLANTED_ROOT;
    default:
        if (exact)
            *rule = rule_of_kind(RULE_NO_TABLE);
        return step_without_tables(walk, rule);
    }
}

/* Records the caller of a leaf whose link register is not known, and moves past it. */
static enum step record_caller_and_step(struct walk *walk, struct trace *trace, struct rule rule)
{
    uint64_t caller = 0;

    if (!ARCH_HAS_LINK || trace->n_frames == trace->max_frames)
        return STEP_UNKNOWN_REGISTER;
    if (trace->stack_pointers)
        trace->stack_pointers[trace->n_frames] =
            walk->registers.values[UNWIND_SP] + rule_offset(rule);
    if (!arch_step_over_caller(walk, rule, &caller))
        return STEP_UNKNOWN_REGISTER;
    trace->frames[trace->n_frames++] = frame_of(walk_module(walk, caller), caller);
    return STEP_OK;
}

/* Records the current frame, and moves to its caller by any means. */
static enum step record_and_step(struct walk *walk, struct trace *trace)
{
    struct unwind_cache *cache = walk->space->cache;
    const struct unwind_module *module = walk_module(walk, walk_address(walk));
    uint64_t key = rule_key(module, walk->registers.pc, walk->interrupted);

    if (trace->stack_pointers)
        trace->stack_pointers[trace->n_frames] = walk->registers.values[UNWIND_SP];
    trace->frames[trace->n_frames++] = frame_of(module, walk_address(walk));
    if (!register_is_known(&walk->registers, UNWIND_SP))
        return STEP_NO_RULE;
    if (trace->n_frames == trace->distrusted_depth) {
        struct rule none = rule_of_kind(RULE_NO_TABLE);
        return step_without_tables(walk, &none);
    }

    const struct rule cached = key ? rule_cache_get(cache, key) : rule_of_kind(RULE_NONE);
    struct rule rule = cached;
    if (rule_kind(rule) == RULE_NONE) {
        rule = module ? step_rule_from_tables(walk) : rule_of_kind(RULE_NO_TABLE);
        if (ARCH_HAS_LINK && walk->interrupted)
            rule = arch_correct_rule(walk, rule);
    }
    enum step step = apply(walk, &rule, trace->n_frames <= trace->exact_depth);
    if (rule.bits != cached.bits && step != STEP_FALSE_FRAME)
        rule_cache_put(cache, key, rule, walk->registers.values[UNWIND_SP] + walk->registers.pc);
    if (ARCH_HAS_LINK && step == STEP_UNKNOWN_REGISTER && trace->n_frames == 1)
        return record_caller_and_step(walk, trace, rule);
    return step;
}

/* Walks from the leaf. Returns STEP_OK if the array filled up. */
static enum step walk_once(struct walk *walk, struct trace *trace,
                           const struct unwind_registers *leaf)
{
    enum step step = STEP_OK;

    walk->registers = *leaf;
    walk->descents_left = MAX_DESCENTS;
    walk->interrupted = true;
    walk->in_chain = walk->sp_is_bound = false;
    trace->n_frames = 0;
    while (step == STEP_OK) {
        if (trace->n_frames >= trace->exact_depth && trace->n_frames >= trace->distrusted_depth)
            run_cached(walk, trace, NULL);
        if (trace->n_frames == trace->max_frames)
            break;
        step = record_and_step(walk, trace);
    }
    if (step == STEP_PLANTED_ROOT)
        trace->frames[trace->n_frames - 1]++;
    if (step == STEP_FALSE_FRAME)
        trace->n_frames--;
    return step;
}

static enum unwind_end end_of(const struct walk *walk, enum step step)
{
    uint64_t sp = walk->registers.values[UNWIND_SP];

    if (step == STEP_OK)
        return UNWIND_TOO_DEEP;
    if (step == STEP_ROOT || step == STEP_PLANTED_ROOT ||
        (register_is_known(&walk->registers, UNWIND_SP) && sp >= walk->space->root_start &&
         sp < walk->space->root_end))
        return UNWIND_ROOT;
    return step == STEP_NO_RULE || step == STEP_UNKNOWN_REGISTER ? UNWIND_NO_RULE
                                                                 : UNWIND_BAD_MEMORY;
}

/* Walks, and walks again while more exact steps may recover a register that a rule needs. */
static enum step walk_fully(struct walk *walk, struct trace *trace,
                            const struct unwind_registers *leaf)
{
    enum step step = walk_once(walk, trace, leaf);

    while (step == STEP_UNKNOWN_REGISTER && trace->n_frames > trace->exact_depth + 1) {
        trace->exact_depth = trace->exact_depth ? trace->max_frames : trace->n_frames;
        step = walk_once(walk, trace, leaf);
    }
    return step;
}

struct unwind_result unwind_stack(const struct unwind_space *space,
                                  const struct unwind_registers *registers, uint64_t *frames,
                                  size_t max_frames)
{
    struct trace trace = {.recent = prefetch(space, registers), .max_frames = max_frames};
    struct walk walk; /* Not cleared: `walk_once` sets the rest. */

    trace.frames = frames;
    trace.stack_pointers = space->stack_pointers;

    walk.space = space;
    walk.module = NULL;
    walk.instructions_left = MAX_INSTRUCTIONS;
    walk.guessed = false;
    enum step step = walk_fully(&walk, &trace, registers);
    enum unwind_end end = end_of(&walk, step);
    if (end != UNWIND_BAD_MEMORY)
        return (struct unwind_result){trace.n_frames, end};

    /* Some coroutines start with a zero return address. A false table can give one too, so it is a
     * root only if decoding finds no better caller. */
    if (step == STEP_FALSE_FRAME && walk.registers.pc == 0)
        end = UNWIND_ROOT;
    trace.distrusted_depth = trace.n_frames;
    step = walk_fully(&walk, &trace, registers);
    if (trace.n_frames != trace.distrusted_depth || step == STEP_ROOT)
        end = end_of(&walk, step);
    return (struct unwind_result){trace.n_frames, end};
}

size_t unwind_stack_cached(const struct unwind_space *space, struct unwind_places *places,
                           const struct unwind_registers *registers, uint64_t *frames,
                           size_t max_frames)
{
    struct trace trace = {
        .frames = frames, .recent = recent_rules(space), .max_frames = max_frames};
    struct walk walk; /* Not cleared: `run_cached` needs no more. */

    walk.space = space;
    walk.module = NULL;
    walk.guessed = false;
    walk.interrupted = true;
    walk.registers.pc = registers->pc;
    walk.registers.values[UNWIND_SP] = registers->values[UNWIND_SP];
    walk.registers.values[UNWIND_FP] = registers->values[UNWIND_FP];
    if (ARCH_HAS_LINK)
        walk.registers.values[ARCH_LINK] = registers->values[ARCH_LINK];
    walk.registers.known = registers->known;
    run_cached(&walk, &trace, places);
    if (trace.n_frames == 0 || trace.n_frames == max_frames)
        return 0;

    const struct unwind_module *module = walk_module(&walk, walk_address(&walk));
    const uint64_t key = rule_key(module, walk.registers.pc, walk.interrupted);
    if (key == 0 || rule_kind(rule_cache_get(space->cache, key)) != RULE_ROOT)
        return 0;
    frames[trace.n_frames] = frame_of(module, walk_address(&walk));
    return trace.n_frames + 1;
}
