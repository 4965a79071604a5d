#include "upload/otlp/dictionary.h"

enum { MAPPING_START = 1, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILENAME, MAPPING_ATTRIBUTES };
enum { LOCATION_MAPPING = 1, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_ATTRIBUTES };
enum { LINE_FUNCTION = 1, LINE_LINE, LINE_COLUMN, LINE_END };
enum { FUNCTION_NAME = 1, FUNCTION_SYSTEM_NAME, FUNCTION_FILENAME, FUNCTION_START_LINE };
enum { LINK_TRACE = 1, LINK_SPAN };
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE };
enum { STACK_LOCATIONS = 1 };
enum { ARRAY_VALUE = 1 };

static uint32_t add_bytes(struct otlp_dictionary *dictionary, enum otlp_table table,
                          const void *bytes, size_t size)
{
    const uint32_t index = interner_add(&dictionary->tables[table], bytes ?: "", size);
    dictionary->out_of_memory |= index == INTERNER_NONE;
    return index;
}

/* Frees the entry. */
static uint32_t add_entry(struct otlp_dictionary *dictionary, enum otlp_table table,
                          struct wire_writer *entry)
{
    const uint32_t index = add_bytes(dictionary, table, entry->bytes.items, entry->bytes.count);
    dictionary->out_of_memory |= entry->out_of_memory;
    vec_free(&entry->bytes);
    return index;
}

bool otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct wick_profile *profile)
{
    *dictionary = (struct otlp_dictionary){.profile = profile};
    if (!id_tables_init(&dictionary->indexes, profile))
        return false;
    for (enum otlp_table table = OTLP_MAPPINGS; table < OTLP_TABLE_END; table++)
        if (table != OTLP_LINKS)
            add_bytes(dictionary, table, "", 0);
    otlp_link(dictionary, "00000000000000000000000000000000", "0000000000000000");
    return true;
}

void otlp_dictionary_free(struct otlp_dictionary *dictionary)
{
    for (enum otlp_table table = OTLP_MAPPINGS; table < OTLP_TABLE_END; table++)
        interner_free(&dictionary->tables[table]);
    id_tables_free(&dictionary->indexes);
}

uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text)
{
    return add_bytes(dictionary, OTLP_STRINGS, text, strlen(text));
}

void otlp_write_text_value(struct wire_writer *wire, unsigned number, const char *text)
{
    const size_t value = wire_begin(wire, number);
    wire_write_text(wire, OTLP_ANY_STRING, text);
    wire_end(wire, value);
}

static struct wire_writer begin_attribute(struct otlp_dictionary *dictionary, const char *key)
{
    struct wire_writer entry = {0};
    wire_write_integer(&entry, ATTRIBUTE_KEY, otlp_string(dictionary, key));
    return entry;
}

uint32_t otlp_text_attribute(struct otlp_dictionary *dictionary, const char *key, const char *text)
{
    struct wire_writer entry = begin_attribute(dictionary, key);
    otlp_write_text_value(&entry, ATTRIBUTE_VALUE, text);
    return add_entry(dictionary, OTLP_ATTRIBUTES, &entry);
}

uint32_t otlp_list_attribute(struct otlp_dictionary *dictionary, const char *key,
                             const char *const *texts, size_t count)
{
    struct wire_writer entry = begin_attribute(dictionary, key);
    const size_t value = wire_begin(&entry, ATTRIBUTE_VALUE);
    const size_t array = wire_begin(&entry, OTLP_ANY_ARRAY);
    for (size_t i = 0; i < count; i++)
        otlp_write_text_value(&entry, ARRAY_VALUE, texts[i]);
    wire_end(&entry, array);
    wire_end(&entry, value);
    return add_entry(dictionary, OTLP_ATTRIBUTES, &entry);
}

static uint32_t true_attribute(struct otlp_dictionary *dictionary, const char *key)
{
    struct wire_writer entry = begin_attribute(dictionary, key);
    const size_t value = wire_begin(&entry, ATTRIBUTE_VALUE);
    wire_write_integer(&entry, OTLP_ANY_BOOL, true);
    wire_end(&entry, value);
    return add_entry(dictionary, OTLP_ATTRIBUTES, &entry);
}

static uint32_t mapping_index(struct otlp_dictionary *dictionary, wick_id id)
{
    if (id == 0 || dictionary->indexes.mappings[id])
        return dictionary->indexes.mappings[id];
    const struct wick_mapping *const mapping = &dictionary->profile->mappings.items[id - 1];
    const struct {
        const char *key;
        bool is_set;
    } flags[] = {
        {"pprof.mapping.has_functions", mapping->has_functions},
        {"pprof.mapping.has_filenames", mapping->has_filenames},
        {"pprof.mapping.has_line_numbers", mapping->has_line_numbers},
        {"pprof.mapping.has_inline_frames", mapping->has_inline_frames},
    };
    uint32_t attributes[ARRAY_COUNT(flags) + 1];
    size_t count = 0;
    if (*mapping->build_id)
        attributes[count++] =
            otlp_text_attribute(dictionary, "process.executable.build_id.gnu", mapping->build_id);
    for (size_t i = 0; i < ARRAY_COUNT(flags); i++)
        if (flags[i].is_set)
            attributes[count++] = true_attribute(dictionary, flags[i].key);

    struct wire_writer entry = {0};
    wire_write_integer(&entry, MAPPING_START, mapping->memory_start);
    wire_write_integer(&entry, MAPPING_LIMIT, mapping->memory_limit);
    wire_write_integer(&entry, MAPPING_OFFSET, mapping->file_offset);
    wire_write_integer(&entry, MAPPING_FILENAME, otlp_string(dictionary, mapping->filename));
    wire_write_packed(&entry, MAPPING_ATTRIBUTES, attributes, count);
    return dictionary->indexes.mappings[id] = add_entry(dictionary, OTLP_MAPPINGS, &entry);
}

static uint32_t function_index(struct otlp_dictionary *dictionary, wick_id id)
{
    if (dictionary->indexes.functions[id])
        return dictionary->indexes.functions[id];
    const struct wick_function *const function = &dictionary->profile->functions.items[id - 1];
    struct wire_writer entry = {0};
    wire_write_integer(&entry, FUNCTION_NAME, otlp_string(dictionary, function->name));
    wire_write_integer(&entry, FUNCTION_SYSTEM_NAME,
                       otlp_string(dictionary, function->system_name));
    wire_write_integer(&entry, FUNCTION_FILENAME, otlp_string(dictionary, function->filename));
    wire_write_integer(&entry, FUNCTION_START_LINE, (uint64_t)function->start_line);
    return dictionary->indexes.functions[id] = add_entry(dictionary, OTLP_FUNCTIONS, &entry);
}

/* NULL where nothing tells: code outside any binary may be an interpreter's. */
static const char *frame_type(const struct wick_profile *profile, wick_id mapping_id)
{
    struct wick_mapping mapping;
    if (!wick_profile_get_mapping(profile, mapping_id, &mapping))
        return NULL;
    if (strncmp(mapping.filename, "[kernel", strlen("[kernel")) == 0)
        return "kernel";
    return *mapping.build_id ? "native" : NULL;
}

static uint32_t location_index(struct otlp_dictionary *dictionary, wick_id id)
{
    if (dictionary->indexes.locations[id])
        return dictionary->indexes.locations[id];
    const struct wick_location location = profile_location(dictionary->profile, id - 1);
    struct wire_writer entry = {0};
    wire_write_integer(&entry, LOCATION_MAPPING, mapping_index(dictionary, location.mapping));
    wire_write_integer(&entry, LOCATION_ADDRESS, location.address);
    for (size_t i = 0; i < location.n_lines; i++) {
        const uint64_t fields[LINE_END] = {
            [LINE_FUNCTION] = function_index(dictionary, location.lines[i].function),
            [LINE_LINE] = (uint64_t)location.lines[i].line,
            [LINE_COLUMN] = (uint64_t)location.lines[i].column,
        };
        wire_write_integers(&entry, LOCATION_LINE, fields, LINE_END);
    }
    uint32_t attributes[2];
    size_t count = 0;
    const char *const type = frame_type(dictionary->profile, location.mapping);
    if (type)
        attributes[count++] = otlp_text_attribute(dictionary, "profile.frame.type", type);
    if (location.is_folded)
        attributes[count++] = true_attribute(dictionary, "pprof.location.is_folded");
    wire_write_packed(&entry, LOCATION_ATTRIBUTES, attributes, count);
    return dictionary->indexes.locations[id] = add_entry(dictionary, OTLP_LOCATIONS, &entry);
}

uint32_t otlp_stack(struct otlp_dictionary *dictionary, const struct wick_sample *sample)
{
    struct wire_writer entry = {0};
    const size_t list = wire_begin(&entry, STACK_LOCATIONS);
    for (size_t i = 0; i < sample->n_locations; i++)
        wire_write_varint(&entry, location_index(dictionary, sample->locations[i]));
    wire_end(&entry, list);
    return add_entry(dictionary, OTLP_STACKS, &entry);
}

static void write_id(struct wire_writer *wire, unsigned number, const char *digits)
{
    uint8_t bytes[16] = {0};
    size_t i = 0;
    for (; digits[i]; i++) {
        const int digit = digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10;
        bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | digit);
    }
    wire_write_bytes(wire, number, bytes, i / 2);
}

uint32_t otlp_link(struct otlp_dictionary *dictionary, const char *trace_id, const char *span_id)
{
    struct wire_writer entry = {0};
    write_id(&entry, LINK_TRACE, trace_id);
    write_id(&entry, LINK_SPAN, span_id);
    return add_entry(dictionary, OTLP_LINKS, &entry);
}

void otlp_dictionary_write(const struct otlp_dictionary *dictionary, struct wire_writer *wire,
                           unsigned number)
{
    const size_t start = wire_begin(wire, number);
    for (enum otlp_table table = OTLP_MAPPINGS; table < OTLP_TABLE_END; table++)
        vec_for_each (entry, &dictionary->tables[table].entries)
            wire_write_bytes(wire, table, entry->bytes, entry->size);
    wire_end(wire, start);
    wire->out_of_memory |= dictionary->out_of_memory;
}
