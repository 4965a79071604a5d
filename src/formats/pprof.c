/* pprof.c: the protobuf format of Go's pprof, and wick's own. */
#include "formats/formats.h"
#include "profile/pprof/fields.h"
#include "profile/pprof/wire.h"

#include <ctype.h>

enum { SNIFFED_BYTES = 512 };

/* It starts with a field and is not text: small tags and lengths are control characters. A NUL
 * after each of the first three bytes is UTF-16 that lacks its mark. */
static bool recognises(const uint8_t *bytes, size_t size)
{
    if (size == 0 || bytes[0] >> 3 == 0 || (size > 5 && !bytes[1] && !bytes[3] && !bytes[5]))
        return false;
    const int type = bytes[0] & 7;
    if (type != WIRE_VARINT && type != WIRE_BYTES)
        return false;
    for (size_t i = 0; i < size && i < SNIFFED_BYTES; i++)
        if (bytes[i] < ' ' && !isspace(bytes[i]))
            return true;
    return false;
}

static void read_pprof(struct reading *reading)
{
    struct wick_profile *decoded = NULL;
    if (pprof_decode((const uint8_t *)reading->rest.at, slice_size(reading->rest), &decoded,
                     &reading->profile->failure) != WICK_OK)
        return;
    wick_profile_free(reading->profile);
    reading->profile = decoded;
}

static int write_pprof(struct writing *writing, struct wick_error *err)
{
    struct wick_profile view = *writing->profile;
    if (writing->sample_type) {
        size_t index;
        const int status = wick_profile_find_sample_type(&view, writing->sample_type, &index, err);
        if (status != WICK_OK)
            return status;
        view.texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE] = view.types.items[index].type;
    }
    void *bytes = NULL;
    size_t size = 0;
    const int status = wick_profile_serialize(&view, WICK_ENCODING_GZIP, &bytes, &size, err);
    writing->bytes = (byte_vec){bytes, size, size};
    return status;
}

const struct format format_pprof = {
    .name = "pprof", .recognises = recognises, .read = read_pprof, .write = write_pprof};
