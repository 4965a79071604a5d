/* dictionary.h: the tables that an OTLP request's profiles share, in the schema of 1.10.
 *
 * Each call gives the index of an entry, adding it if it is new, so the tables hold nothing twice
 * and nothing unused. Entry 0 of each is the zero value. A failure sticks until the write. */
#ifndef WICK_UPLOAD_OTLP_DICTIONARY_H
#define WICK_UPLOAD_OTLP_DICTIONARY_H

#include "profile/model.h"
#include "profile/pprof/wire.h"

/* The fields of ProfilesDictionary. */
enum otlp_table {
    OTLP_MAPPINGS = 1,
    OTLP_LOCATIONS,
    OTLP_FUNCTIONS,
    OTLP_LINKS,
    OTLP_STRINGS,
    OTLP_ATTRIBUTES,
    OTLP_STACKS,
    OTLP_TABLE_END
};

/* The fields of AnyValue. */
enum { OTLP_ANY_STRING = 1, OTLP_ANY_BOOL, OTLP_ANY_INT, OTLP_ANY_ARRAY = 5 };

struct otlp_dictionary {
    const struct wick_profile *profile;
    struct interner tables[OTLP_TABLE_END]; /* Of encoded entries. */
    struct id_tables indexes;               /* By the profile's ids. */
    bool out_of_memory;
};

/* Returns false, with nothing to free, if memory ran out. */
bool otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct wick_profile *profile);
void otlp_dictionary_free(struct otlp_dictionary *dictionary);

uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text);
uint32_t otlp_text_attribute(struct otlp_dictionary *dictionary, const char *key, const char *text);
uint32_t otlp_list_attribute(struct otlp_dictionary *dictionary, const char *key,
                             const char *const *texts, size_t count);
uint32_t otlp_stack(struct otlp_dictionary *dictionary, const struct wick_sample *sample);

/* Takes 32 and 16 hexadecimal digits, in lower case. */
uint32_t otlp_link(struct otlp_dictionary *dictionary, const char *trace_id, const char *span_id);

void otlp_dictionary_write(const struct otlp_dictionary *dictionary, struct wire_writer *wire,
                           unsigned number);

/* Writes an AnyValue that is a string. It is inline, since Pyroscope reads no other form. */
void otlp_write_text_value(struct wire_writer *wire, unsigned number, const char *text);

#endif
