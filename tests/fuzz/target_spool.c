/* target_spool.c: decodes a waiting upload as it is, and again with its checksum made right. */
#include "target.h"

#include "upload/spool/entry.h"

#include <endian.h>

enum { VERSION_OFFSET = 8, HASH_OFFSET = 24, HASHED_OFFSET = 32 };

static void decode(const uint8_t *bytes, size_t size, bool mends_hash)
{
    struct spool_entry entry = {.bytes = {malloc(size), size, size}};
    struct wick_error err = {0};
    require(entry.bytes.items, "no memory");
    memcpy(entry.bytes.items, bytes, size);
    if (mends_hash) {
        const uint64_t hash = htole64(spool_hash(bytes + HASHED_OFFSET, size - HASHED_OFFSET));
        memcpy(entry.bytes.items + HASH_OFFSET, &hash, sizeof hash);
    }
    if (spool_entry_decode(&entry, &err) == WICK_OK) {
        size_t length =
            strlen(entry.identity) + strlen(entry.upload.kind) + strlen(entry.upload.service);
        vec_for_each (label, &entry.labels)
            length += strlen(label->key) + strlen(label->value);
        require(length < size, "the strings are longer than the entry");
        if (entry.version == 1)
            require_valid(entry.profile);
        entry.profile = NULL;
    } else {
        require(*err.message, "an unclear failure");
    }
    spool_entry_free(&entry);
}

static void run(const uint8_t *bytes, size_t size)
{
    decode(bytes, size, false);
    if (size >= HASHED_OFFSET)
        decode(bytes, size, true);
}

static void make_seeds(void)
{
    const struct upload upload = {.kind = "cpu",
                                  .service = "service",
                                  .labels = &(struct upload_label){"key", "value"},
                                  .n_labels = 1};
    byte_vec contents[SPOOL_VERSION] = {0};
    seed_append_file(&contents[0], SAMPLES "pprof.pb");
    require(spool_entry_pack(&(upload_parts){contents, 1, 1}, &contents[1]), "no memory");
    for (int i = 0; i < SPOOL_VERSION; i++) {
        byte_vec seed = {0};
        require(spool_entry_encode("identity", &upload, &contents[i], &seed), "no memory");
        seed.items[VERSION_OFFSET] = (uint8_t)(i + 1);
        seed_save(&seed);
        vec_free(&contents[i]);
        vec_free(&seed);
    }
}

const struct target target_spool = {"spool", run, make_seeds};
