#include "probe/memory/peak.h"

#include "probe/memory/blocks.h"
#include "probe/random.h"

enum { BOTH_HALVES = 3, SURE_PARTS = SITE_OBJECT_PARTS * 51 / 50 };

/* The chance that one half misses such a block. That both do is its square. */
static double chance_to_miss(struct amount amount)
{
    return amount.object_parts <= SURE_PARTS
               ? 0
               : __builtin_sqrt(1 - SITE_OBJECT_PARTS / (double)amount.object_parts);
}

uint8_t peak_draw_halves(struct amount amount, uint64_t *random)
{
    const double miss = chance_to_miss(amount);
    const uint64_t bits = random_next(random);
    return (double)(bits >> 11) * 0x1p-53 * (1 + miss) < 1 - miss ? BOTH_HALVES : 1 + (bits & 1);
}

static void check(struct peak *peak, size_t half)
{
    const size_t other = 1 - half;
    if (peak->bytes[half] < peak->most_bytes[half])
        peak->is_at_most[half] = false;
    if (peak->bytes[half] > peak->most_bytes[half] ||
        ((peak->is_at_most[half] || peak->most_bytes[half] == 0) &&
         peak->bytes[other] > peak->other_bytes[half])) {
        peak->most_bytes[half] = peak->bytes[half];
        peak->other_bytes[half] = peak->bytes[other];
        peak->is_at_most[half] = true;
        ledger_mark_peak(other);
    }
}

void peak_change(struct peak *peak, const struct block *block, bool is_added)
{
    const double factor = 1 + chance_to_miss(block->amount);
    struct amount whole = block->amount, part = whole;
    if (factor > 1)
        part = (struct amount){(uint64_t)((double)whole.object_parts * factor),
                               (uint64_t)((double)whole.bytes * factor)};
    const uint64_t bytes = part.bytes >> block->thinning;
    ledger_add_live(block->site, is_added ? whole : amount_negated(whole));
    for (size_t half = 0; half < SITE_HALVES; half++) {
        ledger_add_to_half(block->site, half,
                           !(block->halves >> half & 1) ? (struct amount){0}
                           : is_added                   ? part
                                                        : amount_negated(part));
        if (block->halves >> half & 1)
            peak->bytes[half] += is_added ? bytes : -bytes;
    }
    for (size_t half = 0; half < SITE_HALVES; half++)
        check(peak, half);
}
