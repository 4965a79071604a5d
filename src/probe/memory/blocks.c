#include "probe/memory/blocks.h"

#include "probe/memory/peak.h"
#include "probe/memory/resident.h"
#include "probe/random.h"

#include <string.h>

enum {
    CHUNK_ENTRIES = 2048,
    USUAL_CAPACITY = 1 << 16, /* 32 GiB of heap, at the default interval. */
    DETAILED_CAPACITY = 1 << 22,
    MAX_UNLOCKED_STEPS = 64,
    SMALL_FILTER_ENTRIES = 512,
    SMALL_FILTER_BITS = (BLOCK_SMALL_MASK + 1) * 64,
    FEW_CHAINS = MIN_PAGE_BYTES / sizeof(uint32_t), /* All that are used with the small filter. */
    FREED_TO_BE_TRANSIENT = 4,
    /* One live thinned block is tolerated, and another for each so many live ones. */
    LIVE_PER_THINNED = 256,
    LARGE_BYTES = 32 * 1024, /* A smaller block is taken to be resident. */
};

/* Entries are numbered from 1. */
struct entry {
    _Atomic uintptr_t address; /* 0 while it is free. */
    _Atomic uint32_t next;     /* In its chain, or among the free. */
    site_id site;
    struct amount amount;
    uint8_t thinning, halves;
    uint16_t origin;
    range_id range;
};

struct block_filter block_filter PROBE_TABLE;

/* Nothing here moves or is unmapped, so a reader with no lock can go astray but not fault. */
static struct {
    _Alignas(MAX_PAGE_BYTES) _Atomic uint32_t version; /* Odd while a chain changes. */
    _Atomic uint32_t *_Atomic chains; /* Blocks with the same filter bit are in the same chain. */
    _Atomic uint32_t n_chains;        /* Only grows, and after `chains`. */
    uint32_t capacity, n_made, n_live, first_free;
    uint32_t n_thinned; /* Of the live. */
    uint64_t threshold; /* In bytes. */
    struct peak peak;
    uint16_t small_bits[SMALL_FILTER_ENTRIES]; /* By entry: 1 more than its bit, or 0. */
    struct origin {
        uint8_t n_live; /* It may wrap, since `n_thinned` bounds the harm. */
        uint8_t n_freed;
    } origins[BLOCK_ORIGINS];
    struct entry *chunks[DETAILED_CAPACITY / CHUNK_ENTRIES];
} table PROBE_TABLE;

_Static_assert(SMALL_FILTER_ENTRIES < CHUNK_ENTRIES, "the entry that outgrows it has a chunk");

static struct entry *entry_at(uint32_t number)
{
    return &table.chunks[(number - 1) / CHUNK_ENTRIES][(number - 1) % CHUNK_ENTRIES];
}

static uint32_t bit_of(uintptr_t address)
{
    return (address >> BLOCK_GRAIN_SHIFT) % BLOCK_FILTER_BITS;
}

static _Atomic uint32_t *chain_of(uintptr_t address)
{
    const uint32_t count = block_filter.mask == BLOCK_LARGE_MASK ? table.n_chains : FEW_CHAINS;
    const uint64_t at = (uint64_t)(bit_of(address) * 0x9e3779b1U) * count >> 32;
    return &table.chains[at];
}

bool blocks_may_hold(uintptr_t address)
{
    const uint32_t version = table.version;
    if (!table.chains)
        return false;
    uint32_t number = *chain_of(address);
    for (int steps = 0; number != 0; number = entry_at(number)->next)
        if (entry_at(number)->address == address || ++steps == MAX_UNLOCKED_STEPS)
            return true;
    return version % 2 != 0 || table.version != version;
}

bool blocks_are_transient(uint16_t origin)
{
    return PEEK(table.origins[origin].n_live) == 0 &&
           PEEK(table.origins[origin].n_freed) == FREED_TO_BE_TRANSIENT &&
           PEEK(table.n_thinned) <= 1 + PEEK(table.n_live) / LIVE_PER_THINNED;
}

/* In one instruction, since reading a fresh page first would make it fault twice. */
static void set_filter_bit(uint64_t mask, uint32_t bit, bool value)
{
    _Atomic uint64_t *const word = &block_filter.words[mask + (bit / 64 & mask)];
    if (value)
        *word |= UINT64_C(1) << bit % 64;
    else
        *word &= ~(UINT64_C(1) << bit % 64);
}

static void update_small_filter(uint32_t number, uint32_t bit, bool is_live)
{
    if (block_filter.mask != BLOCK_SMALL_MASK)
        return;
    const uint16_t mark = (uint16_t)(bit % SMALL_FILTER_BITS + 1);
    bool is_set = false;
    table.small_bits[number - 1] = is_live ? mark : 0;
    for (uint32_t i = 0; i < table.n_made; i++)
        is_set |= table.small_bits[i] == mark;
    set_filter_bit(BLOCK_SMALL_MASK, bit, is_set);
}

static void link_entry(uint32_t number)
{
    _Atomic uint32_t *const chain = chain_of(entry_at(number)->address);
    entry_at(number)->next = *chain;
    *chain = number;
}

static struct block block_of(const struct entry *entry)
{
    const struct site_range *range = entry->range ? resident_range(entry->range) : NULL;
    return (struct block){entry->address, range ? range->end - range->start : 0,
                          entry->site,    probe.generation,
                          entry->amount,  entry->thinning,
                          entry->halves,  entry->origin};
}

/* The entry that starts last in this grain of the filter and not after `limit`, or NULL. */
static const struct entry *entry_in_grain(uintptr_t grain, uintptr_t limit)
{
    const struct entry *found = NULL;
    for (uint32_t number = *chain_of(grain << BLOCK_GRAIN_SHIFT); number != 0;
         number = entry_at(number)->next) {
        const struct entry *entry = entry_at(number);
        if (entry->address >> BLOCK_GRAIN_SHIFT == grain && entry->address <= limit &&
            (!found || entry->address > found->address))
            found = entry;
    }
    return found;
}

/* Only the nearest block below can hold it. */
site_id blocks_find_site(uintptr_t address)
{
    enum { SEARCHED_WORDS = 1024 };
    const uintptr_t last = address >> BLOCK_GRAIN_SHIFT;
    for (uintptr_t word = last / 64; table.n_live > 0 && last / 64 - word <= SEARCHED_WORDS;
         word--) {
        uint64_t bits = block_filter.words[BLOCK_LARGE_MASK + (word & BLOCK_LARGE_MASK)];
        for (int bit; bits != 0; bits ^= UINT64_C(1) << bit) {
            bit = 63 - __builtin_clzll(bits);
            const struct entry *entry = entry_in_grain(word * 64 + (uintptr_t)bit, address);
            if (!entry)
                continue;
            const struct block block = block_of(entry);
            const uint64_t size =
                block.size ?: block.amount.bytes * SITE_OBJECT_PARTS / block.amount.object_parts;
            return address - block.address < size ? block.site : 0;
        }
    }
    return 0;
}

struct block blocks_remove(uintptr_t address)
{
    _Atomic uint32_t *found = NULL;
    bool shares_bit = false;
    if (!table.chains)
        return (struct block){0};
    for (_Atomic uint32_t *link = chain_of(address); *link != 0 && !(found && shares_bit);
         link = &entry_at(*link)->next) {
        const uintptr_t other = entry_at(*link)->address;
        if (other == address)
            found = link;
        else
            shares_bit |= bit_of(other) == bit_of(address);
    }
    if (!found)
        return (struct block){0};

    const uint32_t number = *found;
    struct entry *const entry = entry_at(number);
    const struct block block = block_of(entry);
    resident_before_release(block.amount.bytes);
    resident_unlist(entry->range);
    entry->range = 0;
    table.version++;
    *found = entry->next;
    entry->address = 0;
    entry->next = table.first_free;
    table.version++;
    table.first_free = number;
    struct origin *const origin = &table.origins[block.origin];
    origin->n_live--;
    origin->n_freed += origin->n_freed < FREED_TO_BE_TRANSIENT;
    table.n_thinned -= block.thinning > 0;
    if (--table.n_live < table.capacity / 4)
        table.threshold = 0;
    set_filter_bit(BLOCK_LARGE_MASK, bit_of(address), shares_bit);
    update_small_filter(number, bit_of(address), false);

    peak_change(&table.peak, &block, false);
    return block;
}

/* Returns false if the block is to be dropped, and otherwise scales it up to make up for that. */
static bool survives(struct block *block, uint64_t *random)
{
    struct amount *const amount = &block->amount;
    const uint64_t weight = amount->bytes ?: 1;
    if (table.threshold == 0 || weight >= table.threshold)
        return true;
    if (random_next(random) % table.threshold >= weight)
        return false;
    amount->object_parts =
        (uint64_t)((double)amount->object_parts * (double)table.threshold / (double)weight + 0.5);
    amount->bytes = amount->bytes ? table.threshold : 0;
    block->halves = peak_draw_halves(*amount, random);
    return true;
}

static void thin(uint64_t *random)
{
    probe_count(COUNTER_THINNED_BLOCKS, 1);
    for (uint64_t threshold = table.threshold ?: probe.settings.heap_interval;
         table.n_live > table.n_made / 4 * 3;) {
        threshold *= 2;
        for (uint32_t number = 1; number <= table.n_made; number++) {
            struct entry *const entry = entry_at(number);
            const struct block before = block_of(entry);
            struct block after = before;
            table.threshold = threshold;
            if (entry->address == 0)
                continue;
            if (!survives(&after, random)) {
                blocks_remove(entry->address);
            } else if (after.amount.object_parts != before.amount.object_parts) {
                peak_change(&table.peak, &before, false);
                peak_change(&table.peak, &after, true);
                entry->amount = after.amount;
                entry->halves = after.halves;
                if (entry->range)
                    resident_range(entry->range)->bytes = after.amount.bytes;
            }
        }
    }
}

static bool open_table(void)
{
    const bool detailed = probe.settings.heap_interval < DETAILED_HEAP_INTERVAL;
    ledger_wipe_on_fork(&table, sizeof table);
    ledger_wipe_on_fork(&block_filter, sizeof block_filter);
    const uint32_t n_chains = detailed ? BLOCK_FILTER_BITS / 2 : USUAL_CAPACITY / 2;
    if (n_chains > table.n_chains) {
        _Atomic uint32_t *const chains = ledger_map(n_chains * sizeof *chains);
        if (!chains)
            return false;
        table.chains = chains;
        table.n_chains = n_chains;
    }
    table.capacity = detailed ? DETAILED_CAPACITY : USUAL_CAPACITY;
    block_filter.mask = BLOCK_SMALL_MASK;
    return true;
}

void blocks_clear(void)
{
    if (table.capacity == 0)
        return;
    table.version++;
    ledger_zero(&block_filter, sizeof block_filter);
    ledger_zero((void *)table.chains, table.n_chains * sizeof *table.chains);
    for (uint32_t i = 0; i * CHUNK_ENTRIES < table.n_made; i++)
        ledger_zero(table.chunks[i], CHUNK_ENTRIES * sizeof(struct entry));
    table.peak = (struct peak){0};
    table.capacity = table.n_made = table.n_live = table.first_free = table.n_thinned = 0;
    memset(table.origins, 0, sizeof table.origins);
    table.threshold = 0;
    table.version++;
}

/* Every entry is live, and the large filter has been kept right all along. */
static void use_large_filter(void)
{
    table.version++;
    for (uint32_t i = 0; i < FEW_CHAINS; i++)
        table.chains[i] = 0;
    block_filter.mask = BLOCK_LARGE_MASK;
    for (uint32_t number = 1; number <= table.n_made; number++)
        link_entry(number);
    table.version++;
}

/* Returns 0 if the table is full. */
static uint32_t take_entry(void)
{
    const uint32_t number = table.first_free;
    if (number != 0) {
        table.first_free = entry_at(number)->next;
        return number;
    }
    if (table.n_made == table.capacity)
        return 0;
    if (table.n_made == SMALL_FILTER_ENTRIES)
        use_large_filter();
    struct entry **const chunk = &table.chunks[table.n_made / CHUNK_ENTRIES];
    if (!*chunk)
        *chunk = ledger_map(CHUNK_ENTRIES * sizeof **chunk);
    return *chunk ? ++table.n_made : 0;
}

void blocks_add(struct block block, uint64_t *random)
{
    blocks_remove(block.address); /* In case it was freed behind our back. */
    if (table.n_live == table.capacity && table.capacity > 0)
        thin(random);
    if (!survives(&block, random))
        return;
    const uint32_t number = table.capacity > 0 || open_table() ? take_entry() : 0;
    if (number == 0) {
        probe_count(COUNTER_UNTRACKED_MEMORY, 1);
        return;
    }

    /* A reader that is here by a stale link will see the version that freeing it moved. */
    struct entry *const entry = entry_at(number);
    entry->site = block.site;
    entry->amount = block.amount;
    entry->thinning = block.thinning;
    entry->halves = block.halves;
    entry->origin = block.origin;
    entry->range = block.size < LARGE_BYTES
                       ? 0
                       : resident_list(block.address, block.address + block.size, block.site,
                                       block.amount.bytes);
    entry->address = block.address;
    link_entry(number);
    table.n_live++;
    table.origins[block.origin].n_live++;
    table.n_thinned += block.thinning > 0;
    set_filter_bit(BLOCK_LARGE_MASK, bit_of(block.address), true);
    update_small_filter(number, bit_of(block.address), true);

    peak_change(&table.peak, &block, true);
    resident_after_growth(block.amount.bytes);
}
