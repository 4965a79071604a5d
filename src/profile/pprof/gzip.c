#include "profile/pprof/gzip.h"

#include "base/error.h"
#include "base/units.h"

#include <endian.h>
#include <libdeflate.h>
#include <sys/param.h>

enum { USUAL_RATIO = 8 };

/* A profile is mostly location ids, which a harder search hardly shrinks: level 6 takes 1.7 times
 * as long as 4, for 2% less. A large one is only 3% larger at the fastest level. */
enum { LEVEL = 4, FAST_LEVEL = 1, LARGE_BYTES = 4 * 1024 * 1024 };

int gzip_deflate(const uint8_t *bytes, size_t size, byte_vec *out, struct wick_error *err)
{
    struct libdeflate_compressor *const compressor =
        libdeflate_alloc_compressor(size < LARGE_BYTES ? LEVEL : FAST_LEVEL);
    if (compressor && vec_reserve(out, libdeflate_gzip_compress_bound(compressor, size)))
        out->count = libdeflate_gzip_compress(compressor, bytes, size, out->items, out->capacity);
    libdeflate_free_compressor(compressor);
    return out->count > 0 ? WICK_OK : wick_fail_memory(err);
}

static bool is_gzip(const uint8_t *bytes, size_t size)
{
    return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

/* Gzip ends with the size of its last member: the answer, if the file is whole and has only one. */
static size_t guess_inflated_size(const uint8_t *bytes, size_t size, size_t limit)
{
    uint32_t stated = 0;
    if (size >= sizeof stated)
        memcpy(&stated, bytes + size - sizeof stated, sizeof stated);
    stated = le32toh(stated);
    return MIN(stated > 0 && stated <= limit ? stated : size * USUAL_RATIO, limit);
}

/* Whether the start of a member overflows the allowance at more than the greatest ratio. This spots
 * a large bomb without filling the far greater limit that its size would earn it. */
static bool starts_as_bomb(struct libdeflate_decompressor *decompressor, const uint8_t *member,
                           size_t size)
{
    const size_t start = MIN(size, WICK_PROFILE_GZIP_ALLOWANCE / WICK_PROFILE_GZIP_MAX_RATIO);
    void *const scratch = malloc(WICK_PROFILE_GZIP_ALLOWANCE);
    size_t produced;
    const bool overflows =
        scratch && libdeflate_gzip_decompress(decompressor, member, start, scratch,
                                              WICK_PROFILE_GZIP_ALLOWANCE,
                                              &produced) == LIBDEFLATE_INSUFFICIENT_SPACE;
    free(scratch);
    return overflows;
}

static int fail_bomb(size_t size, size_t limit, struct wick_error *err)
{
    return wick_fail(err, WICK_ERR_LIMIT, "%s of gzip inflates past its limit of %s",
                     units_format((int64_t)size, "bytes").text,
                     units_format((int64_t)limit, "bytes").text);
}

static int inflate_members(struct libdeflate_decompressor *decompressor, const uint8_t *bytes,
                           size_t size, byte_vec *out, struct wick_error *err)
{
    const size_t limit =
        MIN(MAX(size * WICK_PROFILE_GZIP_MAX_RATIO, (size_t)WICK_PROFILE_GZIP_ALLOWANCE),
            (size_t)WICK_PROFILE_MAX_BYTES);
    size_t capacity = guess_inflated_size(bytes, size, limit);

    for (size_t at = 0; at < size;) {
        if (!is_gzip(bytes + at, size - at))
            return wick_fail(err, WICK_ERR_FORMAT, "at byte %zu: other data follows the gzip", at);
        if (capacity > MAX(out->capacity, WICK_PROFILE_GZIP_ALLOWANCE) &&
            starts_as_bomb(decompressor, bytes + at, size - at))
            return fail_bomb(size, WICK_PROFILE_GZIP_ALLOWANCE, err);
        if (!vec_reserve(out, capacity - out->count))
            return wick_fail_memory(err);

        size_t consumed, produced;
        const enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            decompressor, bytes + at, size - at, out->items + out->count, capacity - out->count,
            &consumed, &produced);
        if (result == LIBDEFLATE_SUCCESS) {
            at += consumed;
            out->count += produced;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return wick_fail(err, WICK_ERR_FORMAT,
                             "the gzip data from byte %zu to %zu is cut short or corrupt", at,
                             size);
        } else if (capacity == limit) {
            return fail_bomb(size, limit, err);
        } else {
            /* The member starts again, so grow in few steps. Untouched pages cost nothing. */
            capacity = MIN(MAX(capacity, size) * USUAL_RATIO, limit);
        }
    }
    return WICK_OK;
}

int gzip_inflate(const uint8_t *bytes, size_t size, byte_vec *out, struct wick_error *err)
{
    struct libdeflate_decompressor *const decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return wick_fail_memory(err);
    const int status = inflate_members(decompressor, bytes, size, out, err);
    libdeflate_free_decompressor(decompressor);
    return status;
}

static int parse_plain(const uint8_t *bytes, size_t size, profile_parser *parse,
                       struct wick_profile **profile, struct wick_error *err)
{
    if (size == 0)
        return wick_fail(err, WICK_ERR_FORMAT, "the input is empty");
    if (size > WICK_PROFILE_MAX_BYTES)
        return wick_fail(err, WICK_ERR_LIMIT, "the input is larger than the limit of %s",
                         units_format(WICK_PROFILE_MAX_BYTES, "bytes").text);
    return parse(bytes, size, profile, err);
}

int gzip_parse(const uint8_t *bytes, size_t size, profile_parser *parse,
               struct wick_profile **profile, struct wick_error *err)
{
    *profile = NULL;
    if (!is_gzip(bytes, size))
        return parse_plain(bytes, size, parse, profile, err);

    byte_vec inflated = {0};
    int status = gzip_inflate(bytes, size, &inflated, err);
    if (status == WICK_OK) {
        status = parse_plain(inflated.items, inflated.count, parse, profile, err);
        if (status != WICK_OK)
            error_prefix(err, "once inflated");
    }
    vec_free(&inflated);
    return status;
}
