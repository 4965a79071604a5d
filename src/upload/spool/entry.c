#include "upload/spool/entry.h"

#include "base/error.h"
#include "profile/pprof/gzip.h"
#include "profile/pprof/wire.h"

#include <endian.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC "WICKSPL\n"

enum { CONTENT_PART = 1 };

struct counts {
    uint32_t n_arrived;
    uint16_t n_strikes, n_crashes;
    uint32_t check;
};

struct header {
    char magic[8];
    uint32_t version;
    struct counts counts;
    uint64_t hash;
};
_Static_assert(sizeof(struct header) == 32, "the header has no padding");

uint64_t spool_hash(const void *bytes, size_t size)
{
    return XXH64(bytes, size, 0);
}

static struct counts counts_of(const struct spool_entry *entry)
{
    const uint32_t failures = (uint32_t)entry->n_crashes << 16 | entry->n_strikes;
    return (struct counts){htole32(entry->n_arrived), htole16(entry->n_strikes),
                           htole16(entry->n_crashes), htole32(~(entry->n_arrived ^ failures))};
}

bool spool_entry_pack(const upload_parts *parts, byte_vec *content)
{
    struct wire_writer wire = {0};
    vec_for_each (part, parts)
        wire_write_bytes(&wire, CONTENT_PART, part->items, part->count);
    const bool is_packed = !wire.out_of_memory && gzip_deflate(wire.bytes.items, wire.bytes.count,
                                                               content, NULL) == WICK_OK;
    vec_free(&wire.bytes);
    return is_packed;
}

static int unpack(const uint8_t *content, size_t size, upload_parts *parts, struct wick_error *err)
{
    byte_vec plain = {0};
    int status = gzip_inflate(content, size, &plain, err);
    struct wire_reader reader = {.start = plain.items};
    struct wire_slice rest = {plain.items, plain.items ? plain.items + plain.count : NULL};
    for (struct wire_field field; status == WICK_OK && wire_next(&reader, &rest, &field) &&
                                  wire_expect(&reader, &field, WIRE_BYTES);)
        if (!vec_push(parts, (byte_vec){0}) ||
            !vec_append(&parts->items[parts->count - 1], field.bytes.at,
                        (size_t)(field.bytes.end - field.bytes.at)))
            status = wick_fail_memory(err);
    if (status == WICK_OK && (!wire_is_sound(&reader) || parts->count == 0))
        status = wick_fail(err, WICK_ERR_FORMAT, "its parts are cut short");
    vec_free(&plain);
    return status;
}

static bool put_text(byte_vec *bytes, const char *text)
{
    return vec_append(bytes, text, strlen(text) + 1);
}

bool spool_entry_encode(const char *identity, const struct upload *upload, const byte_vec *content,
                        byte_vec *bytes)
{
    struct header header = {"", htole32(SPOOL_VERSION), counts_of(&(struct spool_entry){0}), 0};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    bool fits = vec_append(bytes, &header, sizeof header) &&
                vec_append(bytes, upload->id, sizeof upload->id) && put_text(bytes, identity) &&
                put_text(bytes, upload->kind) && put_text(bytes, upload->service);
    for (size_t i = 0; fits && i < upload->n_labels; i++)
        fits = put_text(bytes, upload->labels[i].key) && put_text(bytes, upload->labels[i].value);
    if (!fits || !put_text(bytes, "") || !vec_append(bytes, content->items, content->count))
        return false;
    header.hash = htole64(spool_hash(bytes->items + sizeof header, bytes->count - sizeof header));
    memcpy(bytes->items, &header, sizeof header);
    return true;
}

/* Gives "" once the bytes have run out. */
static const char *take_text(const byte_vec *bytes, size_t *at)
{
    const uint8_t *const start = bytes->items + *at;
    const uint8_t *const end = memchr(start, '\0', bytes->count - *at);
    *at = end ? (size_t)(end + 1 - bytes->items) : bytes->count;
    return end ? (const char *)start : "";
}

int spool_entry_read_header(struct spool_entry *entry, struct wick_error *err)
{
    const byte_vec *const bytes = &entry->bytes;
    struct header header = {0};
    if (bytes->count > 0)
        memcpy(&header, bytes->items, bytes->count < sizeof header ? bytes->count : sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0 || header.version == 0)
        return wick_fail(err, WICK_ERR_FORMAT, "it does not start as an upload does");
    entry->version = le32toh(header.version);
    if (entry->version > SPOOL_VERSION)
        return wick_fail(err, WICK_ERR_LIMIT, "it has version %u, and this wick reads up to %d",
                         entry->version, SPOOL_VERSION);
    entry->n_arrived = le32toh(header.counts.n_arrived);
    entry->n_strikes = le16toh(header.counts.n_strikes);
    entry->n_crashes = le16toh(header.counts.n_crashes);
    if (bytes->count < sizeof header + sizeof entry->upload.id ||
        header.counts.check != counts_of(entry).check ||
        le64toh(header.hash) !=
            spool_hash(bytes->items + sizeof header, bytes->count - sizeof header))
        return wick_fail(err, WICK_ERR_FORMAT, "its checksum is wrong");
    return WICK_OK;
}

int spool_entry_decode(struct spool_entry *entry, struct wick_error *err)
{
    int status = spool_entry_read_header(entry, err);
    if (status != WICK_OK)
        return status;
    const byte_vec *const bytes = &entry->bytes;
    struct upload *const upload = &entry->upload;
    memcpy(upload->id, bytes->items + sizeof(struct header), sizeof upload->id);
    size_t at = sizeof(struct header) + sizeof upload->id;
    entry->identity = take_text(bytes, &at);
    upload->kind = take_text(bytes, &at);
    upload->service = take_text(bytes, &at);
    for (const char *key; *(key = take_text(bytes, &at));)
        if (!vec_push(&entry->labels, (struct upload_label){key, take_text(bytes, &at)}))
            return wick_fail_memory(err);
    upload->labels = entry->labels.items;
    upload->n_labels = entry->labels.count;
    status = entry->version == 1
                 ? wick_profile_parse(bytes->items + at, bytes->count - at, &entry->profile, err)
                 : unpack(bytes->items + at, bytes->count - at, &entry->parts, err);
    upload->profile = entry->profile;
    return status == WICK_OK || status == WICK_ERR_MEMORY ? status : WICK_ERR_FORMAT;
}

bool spool_entry_save_counts(const struct spool_entry *entry, int fd)
{
    const struct counts counts = counts_of(entry);
    return pwrite(fd, &counts, sizeof counts, offsetof(struct header, counts)) == sizeof counts &&
           fdatasync(fd) == 0;
}

void spool_entry_free(struct spool_entry *entry)
{
    vec_free(&entry->bytes);
    vec_free(&entry->labels);
    upload_parts_free(&entry->parts);
    wick_profile_free(entry->profile);
    entry->profile = NULL;
}
