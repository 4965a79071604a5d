#include "formats/slice.h"

enum { MAX_HEX_DIGITS = 16 };

static const char *past_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

struct slice slice_first_line(struct slice text)
{
    struct slice line = {text.at, text.at};
    while (slice_is_empty(line) && slice_next_line(&text, &line))
        continue;
    return line;
}

bool take_literal(struct slice *slice, const char *literal)
{
    const char *at = past_blanks(slice->at, slice->end);
    for (; *literal; literal++) {
        if (*literal == ' ')
            at = past_blanks(at, slice->end);
        else if (at == slice->end || *at++ != *literal)
            return false;
    }
    slice->at = at;
    return true;
}

bool take_word(struct slice *slice, struct slice *word)
{
    const char *const start = past_blanks(slice->at, slice->end);
    const char *at = start;
    while (at < slice->end && !is_blank(*at))
        at++;
    if (at == start)
        return false;
    *word = (struct slice){start, at};
    slice->at = at;
    return true;
}

bool take_decimal(struct slice *slice, uint64_t *value)
{
    const char *const start = past_blanks(slice->at, slice->end);
    const char *at = start;
    uint64_t sum = 0;
    for (; at < slice->end && is_digit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            sum = UINT64_MAX;
    if (at == start)
        return false;
    *value = sum;
    slice->at = at;
    return true;
}

/* Returns -1 if `c` is not a hexadecimal digit. */
static int hex_digit(char c)
{
    const int lower = c | ('a' - 'A');
    return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool take_hex(struct slice *slice, uint64_t *value)
{
    const char *start = past_blanks(slice->at, slice->end);
    if (slice->end - start >= 2 && start[0] == '0' && start[1] == 'x')
        start += 2;
    const char *at = start;
    uint64_t sum = 0;
    for (int digit; at < slice->end && (digit = hex_digit(*at)) >= 0; at++)
        sum = sum << 4 | (uint64_t)digit;
    if (at == start || at - start > MAX_HEX_DIGITS)
        return false;
    *value = sum;
    slice->at = at;
    return true;
}

bool cut_word(struct slice *slice, struct slice *word)
{
    const char *at = slice->end;
    while (at > slice->at && !is_blank(at[-1]))
        at--;
    if (at == slice->at)
        return false;
    *word = (struct slice){at, slice->end};
    *slice = slice_trim((struct slice){slice->at, at});
    return true;
}

void cut_offset(struct slice *symbol)
{
    const char *const plus = slice_find_last(*symbol, '+');
    if (!plus)
        return;
    struct slice rest = {plus, symbol->end};
    uint64_t offset;
    if (take_literal(&rest, "+0x") && take_hex(&rest, &offset) && slice_is_empty(rest))
        *symbol = slice_trim((struct slice){symbol->at, plus});
}

bool cut_line_number(struct slice *place, int64_t *line)
{
    const char *const colon = slice_find_last(*place, ':');
    if (!colon)
        return false;
    struct slice rest = {colon + 1, place->end};
    const bool is_unknown = take_literal(&rest, "-");
    uint64_t number;
    if (!take_decimal(&rest, &number) || !slice_is_empty(rest) || number > INT64_MAX)
        return false;
    *line = is_unknown ? 0 : (int64_t)number;
    place->end = colon;
    return true;
}

bool cut_bracketed(struct slice *slice, struct slice *inside)
{
    if (!slice_ends_with(*slice, ')'))
        return false;
    const char *open = slice->end - 1;
    for (size_t depth = 1; depth > 0 && open > slice->at;) {
        open--;
        depth += *open == ')';
        depth -= *open == '(';
    }
    if (open == slice->at || !is_blank(open[-1]))
        return false;
    *inside = (struct slice){open + 1, slice->end - 1};
    *slice = slice_trim((struct slice){slice->at, open});
    return true;
}
