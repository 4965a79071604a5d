#include "sql/value.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/utf8.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>
#include <wick/profile_formats.h>

enum { GZIP_TRAILER_SIZE = 8 };

/* A join passes its arguments again for each row, so comparing all of a blob would make it
 * quadratic. A bound value cannot change within a run, and gzip ends with a checksum. */
static bool has_bytes(const struct sql_value *kept, sqlite3_value *value, const char *bytes)
{
    size_t skipped = 0;
    if (kept->origin == bytes && sqlite3_value_frombind(value))
        return true;
    if (kept->size > GZIP_TRAILER_SIZE && memcmp(bytes, "\x1f\x8b", 2) == 0 &&
        kept->origin == bytes)
        skipped = kept->size - GZIP_TRAILER_SIZE;
    return kept->size == 0 ||
           memcmp(kept->bytes + skipped, bytes + skipped, kept->size - skipped) == 0;
}

static struct sql_value *copy_bytes(int type, const char *bytes, size_t size)
{
    struct sql_value *const copy = malloc(sizeof *copy + size + 1);
    if (copy) {
        *copy = (struct sql_value){1, type, bytes, size};
        *(char *)mempcpy(copy->bytes, bytes, size) = '\0';
    }
    return copy;
}

struct sql_value *sql_value_of_text(const char *text)
{
    return copy_bytes(SQLITE_TEXT, text, strlen(text));
}

bool sql_value_keep(struct sql_value **kept, sqlite3_value *value)
{
    const int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
    struct sql_value *copy = NULL;
    if (type != SQLITE_NULL) {
        const char *const bytes = type == SQLITE_BLOB ? sqlite3_value_blob(value) ?: ""
                                                      : (const char *)sqlite3_value_text(value);
        const size_t size = (size_t)sqlite3_value_bytes(value);
        if (!bytes || (size > 0 && type == SQLITE_BLOB && !sqlite3_value_blob(value)))
            return false;
        if (*kept && (*kept)->type == type && (*kept)->size == size &&
            has_bytes(*kept, value, bytes)) {
            (*kept)->origin = bytes;
            return true;
        }
        if (!(copy = copy_bytes(type, bytes, size)))
            return false;
    }
    sql_value_release(*kept);
    *kept = copy;
    return true;
}

struct sql_value *sql_value_hold(struct sql_value *value)
{
    if (value)
        value->n_holders++;
    return value;
}

void sql_value_release(struct sql_value *value)
{
    if (value && --value->n_holders == 0)
        free(value);
}

bool sql_value_equals(const struct sql_value *a, const struct sql_value *b)
{
    return a == b || (a && b && a->type == b->type && a->size == b->size &&
                      memcmp(a->bytes, b->bytes, a->size) == 0);
}

int sql_value_text(const struct sql_value *value, const char *name, const char **text,
                   struct wick_error *err)
{
    *text = value ? value->bytes : NULL;
    if (value && (value->type == SQLITE_BLOB || strlen(value->bytes) != value->size))
        return wick_fail(err, WICK_ERR_ARGUMENT, "%s must be text, with no NUL in it", name);
    return WICK_OK;
}

static void release_bytes(void *bytes)
{
    sql_value_release((struct sql_value *)((char *)bytes - offsetof(struct sql_value, bytes)));
}

void sql_result_value(sqlite3_context *result, struct sql_value *value)
{
    if (!value)
        sqlite3_result_null(result);
    else if (value->type == SQLITE_INTEGER)
        sqlite3_result_int64(result, strtoll(value->bytes, NULL, 10));
    else if (value->type == SQLITE_BLOB)
        sqlite3_result_blob64(result, sql_value_hold(value)->bytes, value->size, release_bytes);
    else
        sqlite3_result_text(result, value->bytes, (int)value->size, SQLITE_TRANSIENT);
}

void sql_result_text(sqlite3_context *result, const char *text)
{
    if (!text || utf8_is_valid(text)) {
        sqlite3_result_text(result, text, -1, SQLITE_TRANSIENT);
        return;
    }
    char *const repaired = utf8_repair(text);
    if (repaired)
        sqlite3_result_text(result, repaired, -1, free);
    else
        sqlite3_result_error_nomem(result);
}

void sql_result_amount(sqlite3_context *result, int64_t amount, const char *unit)
{
    if (strcmp(unit, WICK_FRACTIONAL_UNIT) == 0)
        sqlite3_result_double(result, (double)amount / WICK_FRACTIONAL_SCALE);
    else
        sqlite3_result_int64(result, amount);
}

struct datetime sql_format_time(int64_t time_ns)
{
    const int64_t rest_ns = time_ns % NS_PER_SECOND;
    const time_t seconds = time_ns / NS_PER_SECOND - (rest_ns < 0);
    const int ms = (int)((rest_ns < 0 ? rest_ns + NS_PER_SECOND : rest_ns) / NS_PER_MS);
    struct tm parts;
    struct datetime time;
    const size_t size = strftime(time.text, sizeof time.text, "%F %T", gmtime_r(&seconds, &parts));
    if (ms != 0)
        snprintf(time.text + size, sizeof time.text - size, ".%03d", ms);
    return time;
}

void sql_result_unit(sqlite3_context *result, const char *unit)
{
    sql_result_text(result, strcmp(unit, WICK_FRACTIONAL_UNIT) == 0 ? "count" : unit);
}

char *sql_message(const char *who, const struct wick_error *err)
{
    char *const message = sqlite3_mprintf("%s: %s", who, err->message);
    for (char *at = message; at && *at;) {
        uint32_t code;
        const size_t length = utf8_decode(at, &code);
        if (length == 0 || code < ' ' || (code >= 0x7f && code < 0xa0))
            memset(at, '?', length ?: 1);
        at += length ?: 1;
    }
    return message;
}

/* A key that comes more than once gets an array. */
static bool add_label(json_t *object, const struct wick_label *label)
{
    json_t *const key = report_json_text(label->key);
    json_t *value = *label->text ? report_json_text(label->text) : json_integer(label->number);
    json_t *const earlier = json_object_get(object, json_string_value(key));
    if (json_is_array(earlier))
        value = report_json_append(json_incref(earlier), value);
    else if (earlier)
        value = report_json_append(json_pack("[O]", earlier), value);
    const bool added = json_object_set_new_nocheck(object, json_string_value(key), value) == 0;
    json_decref(key);
    return added;
}

int sql_result_labels(sqlite3_context *result, const struct wick_sample *sample,
                      bool (*is_wanted)(const struct wick_label *), struct wick_error *err)
{
    json_t *const object = json_object();
    bool is_whole = object != NULL;
    for (size_t i = 0; is_whole && i < sample->n_labels; i++)
        if (!is_wanted || is_wanted(&sample->labels[i]))
            is_whole = add_label(object, &sample->labels[i]);
    char *const text = is_whole ? json_dumps(object, JSON_COMPACT) : NULL;
    json_decref(object);
    sqlite3_result_text(result, text, -1, free);
    return text ? WICK_OK : wick_fail_memory(err);
}
