#include "proc/kernel_symbols.h"

#include "base/error.h"

#include <stdio.h>

/* Further from the last symbol lies code that was loaded later. */
enum { MAX_FUNCTION_BYTES = 1 << 17 };

static int compare_addresses(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : (a->name > b->name) - (a->name < b->name);
}

int kernel_symbols_read(struct kernel_symbols *symbols, struct wick_error *err)
{
    FILE *const file = fopen("/proc/kallsyms", "re");
    if (!file)
        return wick_fail_errno(err, "cannot read /proc/kallsyms");
    bool has_room = true;
    for (char line[1024], *rest; has_room && fgets(line, sizeof line, file);) {
        const struct kernel_symbol symbol = {strtoull(line, &rest, 16), symbols->names.count};
        if (symbol.address == 0 || strlen(rest) < sizeof " t " || !strchr("tTwW", rest[1]))
            continue;
        char *const name = rest + strlen(" t ");
        name[strcspn(name, "\t\n")] = '\0';
        has_room = strncmp(name, "__pfx_", strlen("__pfx_")) == 0 ||
                   (vec_append(&symbols->names, name, strlen(name) + 1) &&
                    vec_push(&symbols->sorted, symbol));
    }
    fclose(file);
    if (!has_room)
        return wick_fail_memory(err);
    if (symbols->sorted.count == 0)
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "/proc/kallsyms hides the kernel's addresses; use sudo, with "
                         "kernel.kptr_restrict below 2");
    qsort(symbols->sorted.items, symbols->sorted.count, sizeof *symbols->sorted.items,
          compare_addresses);
    return WICK_OK;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    vec_free(&symbols->sorted);
    vec_free(&symbols->names);
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address)
{
    size_t low = 0;
    for (size_t high = symbols->sorted.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (address < symbols->sorted.items[middle].address)
            high = middle;
        else
            low = middle + 1;
    }
    const struct kernel_symbol *symbol = low > 0 ? &symbols->sorted.items[low - 1] : NULL;
    return symbol && address - symbol->address < MAX_FUNCTION_BYTES
               ? symbols->names.items + symbol->name
               : NULL;
}
