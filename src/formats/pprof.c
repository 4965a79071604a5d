/* pprof.c: the protobuf format of Go's pprof, and wick's own. */
#include "profile/pprof.h"
#include "formats/formats.h"
#include "profile/wire.h"

#include <ctype.h>

enum { SNIFFED_BYTES = 512 };

/* It starts with a field and is not text: small tags and lengths are control characters. */
static bool recognises(const uint8_t *bytes, size_t size)
{
    const int type = bytes[0] & 7;
    if (bytes[0] >> 3 == 0 || (type != WIRE_VARINT && type != WIRE_BYTES))
        return false;
    for (size_t i = 0; i < size && i < SNIFFED_BYTES; i++)
        if (bytes[i] < ' ' && !isspace(bytes[i]))
            return true;
    return false;
}

const struct format format_pprof = {"pprof", recognises, pprof_decode};
