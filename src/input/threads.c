#include "input/threads.h"

#include "base/error.h"
#include "formats/go_listing.h"
#include "input/live.h"
#include "input/sources.h"

/* Marks a listing, which never leaves the process. */
#define LISTING_URL "wick:go-listing"

bool threads_is_listing(const struct wick_profile *profile)
{
    return strcmp(wick_profile_get_text(profile, WICK_PROFILE_DOC_URL), LISTING_URL) == 0;
}

int threads_read_bytes(const void *bytes, size_t size, struct wick_profile **profile,
                       struct wick_error *err)
{
    const char *format;
    const int status = wick_profile_read(bytes, size, NULL, profile, &format, err);
    struct wick_profile *const listing =
        status == WICK_OK && strcmp(format, "go-traceback") == 0
            ? go_listing_new((struct slice){bytes, (const char *)bytes + size}, *profile)
            : NULL;
    if (!listing)
        return status;
    wick_profile_free(*profile);
    *profile = listing;
    wick_profile_set_text(listing, WICK_PROFILE_DOC_URL, LISTING_URL);
    return wick_profile_validate(listing, err);
}

int threads_read(const char *input, struct input_options options, struct wick_profile **profile,
                 struct wick_error *err)
{
    options.kind = "threads";
    if (!input || live_is_source(input) || input_is_directory(input)) {
        struct input_sum sum;
        const int status = input_add_up(&input, input ? 1 : 0, &options, &sum, err);
        *profile = sum.profile;
        return status;
    }
    byte_vec bytes = {0};
    int status = source_read_bytes(input, &options, &bytes, err);
    if (status == WICK_OK)
        status = threads_read_bytes(bytes.items, bytes.count, profile, err);
    vec_free(&bytes);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(input).text);
    return status;
}
