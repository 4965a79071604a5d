#include "upload/google/key.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "base/utf8.h"
#include "http/url.h"

#include <errno.h>
#include <jansson.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <pthread.h>

#define DEFAULT_TOKEN_URI "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/monitoring.write"

enum {
    MAX_FILE_KIB = 64,
    CLOCK_SKEW_S = 10,
    ASSERTION_LIFE_S = 3600,
    MAX_SIGNATURE_BYTES = 16384 / 8
};

// clang-format off
#define CRYPTO_FUNCTIONS(X)                                                                    \
    X(BIO_free) X(BIO_new_mem_buf) X(ERR_clear_error) X(EVP_DigestSign) X(EVP_DigestSignInit)  \
    X(EVP_MD_CTX_free) X(EVP_MD_CTX_new) X(EVP_PKEY_free) X(EVP_PKEY_is_a) X(EVP_sha256)       \
    X(PEM_read_bio_PrivateKey)
// clang-format on
#define AS_POINTER(name) __typeof__(name) *(name);
#define AS_ROW(name) {#name, &crypto.name},

/* libcrypto is loaded with the first key. */
static struct {
    CRYPTO_FUNCTIONS(AS_POINTER)
} crypto;
static struct wick_error load_failure;

static void load(void)
{
    static const char *const sonames[] = {"libcrypto.so.3", NULL};
    const struct library_function functions[] = {CRYPTO_FUNCTIONS(AS_ROW)};
    library_load(sonames, "libssl3", functions, ARRAY_COUNT(functions), &load_failure);
}

/* Never asks for a passphrase, and the error never quotes `pem`. */
static int rsa_parse(const char *pem, EVP_PKEY **key, struct wick_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *key = NULL;
    if (load_failure.code != WICK_OK)
        return wick_fail(err, WICK_ERR_SYSTEM, "%s", load_failure.message);

    BIO *const source = crypto.BIO_new_mem_buf(pem, -1);
    if (!source)
        return wick_fail_memory(err);
    char no_passphrase[] = ""; /* With none at all, libcrypto would prompt on the terminal. */
    EVP_PKEY *const parsed = crypto.PEM_read_bio_PrivateKey(source, NULL, NULL, no_passphrase);
    crypto.BIO_free(source);
    crypto.ERR_clear_error();
    if (!parsed)
        return wick_fail(err, WICK_ERR_FORMAT, "\"private_key\" is %s",
                         strstr(pem, "ENCRYPTED") ? "encrypted" : "not a whole key in PEM form");
    if (!crypto.EVP_PKEY_is_a(parsed, "RSA")) {
        crypto.EVP_PKEY_free(parsed);
        return wick_fail(err, WICK_ERR_FORMAT, "\"private_key\" is not an RSA key");
    }
    *key = parsed;
    return WICK_OK;
}

static char *base64url(const void *bytes, size_t size)
{
    char *const text = base64_encode(bytes, size);
    if (!text)
        return NULL;
    text[strcspn(text, "=")] = '\0';
    for (char *at = text; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return text;
}

/* By RS256, in base64url. */
static char *rsa_sign(EVP_PKEY *key, const char *text)
{
    unsigned char signature[MAX_SIGNATURE_BYTES];
    size_t size = sizeof signature;
    EVP_MD_CTX *const context = crypto.EVP_MD_CTX_new();
    const bool is_signed =
        context && crypto.EVP_DigestSignInit(context, NULL, crypto.EVP_sha256(), NULL, key) == 1 &&
        crypto.EVP_DigestSign(context, signature, &size, (const unsigned char *)text,
                              strlen(text)) == 1;
    crypto.EVP_MD_CTX_free(context);
    crypto.ERR_clear_error();
    return is_signed ? base64url(signature, size) : NULL;
}

static int read_bytes(const char *path, byte_vec *bytes, struct wick_error *err)
{
    int status = WICK_OK;
    if (!file_read_path(path, (size_t)MAX_FILE_KIB * 1024, bytes))
        status = errno == EFBIG
                     ? wick_fail(err, WICK_ERR_LIMIT, "is larger than %d KiB", MAX_FILE_KIB)
                     : wick_fail_errno(err, "cannot read it");
    else if (bytes->count == 0)
        status = wick_fail(err, WICK_ERR_FORMAT, "is empty");
    return status;
}

static int parse_json(const byte_vec *bytes, json_t **document, struct wick_error *err)
{
    const char *const text = (const char *)bytes->items;
    if (memchr(text, '\0', bytes->count))
        return wick_fail(err, WICK_ERR_FORMAT, "is UTF-16 or binary; give the JSON key, in UTF-8");
    const size_t bom = strlen(UTF8_BOM);
    const size_t start = bytes->count >= bom && memcmp(text, UTF8_BOM, bom) == 0 ? bom : 0;
    json_error_t failure; /* Its text would quote the file. */
    *document = json_loadb(text + start, bytes->count - start, 0, &failure);
    if (*document)
        return WICK_OK;
    const enum json_error_code code = json_error_code(&failure);
    return wick_fail(err, WICK_ERR_FORMAT, "line %d, column %d: %s", failure.line, failure.column,
                     code == json_error_premature_end_of_input ? "the JSON is cut short"
                     : code == json_error_invalid_utf8         ? "not UTF-8"
                                                               : "not valid JSON");
}

/* A `fallback` of NULL makes the field required. */
static int copy_field(const json_t *document, const char *name, const char *fallback, char **copy,
                      struct wick_error *err)
{
    const json_t *const field = json_object_get(document, name);
    if (field && !json_is_string(field) && !json_is_null(field))
        return wick_fail(err, WICK_ERR_FORMAT, "\"%s\" is not a string", name);
    const char *const text = json_string_length(field) ? json_string_value(field) : fallback;
    if (!text)
        return wick_fail(err, WICK_ERR_FORMAT, "has no \"%s\"; give a service account's JSON key",
                         name);
    *copy = strdup(text);
    return *copy ? WICK_OK : wick_fail_memory(err);
}

const char *google_token_uri(const char *stated)
{
    if (!*stated)
        return DEFAULT_TOKEN_URI;
    return http_url_check(stated, NULL) == WICK_ERR_ARGUMENT ? NULL : stated;
}

static int read_fields(const json_t *document, struct google_key *key, struct wick_error *err)
{
    const char *const type = json_string_value(json_object_get(document, "type"));
    if (type && strcmp(type, "service_account") != 0)
        return wick_fail(err, WICK_ERR_FORMAT,
                         "\"type\" is not \"service_account\"; give a service account's JSON key");
    char *pem = NULL;
    int status = copy_field(document, "client_email", NULL, &key->email, err);
    if (status == WICK_OK)
        status = copy_field(document, "private_key_id", "", &key->id, err);
    if (status == WICK_OK)
        status = copy_field(document, "token_uri", "", &key->token_uri, err);
    if (status == WICK_OK && !google_token_uri(key->token_uri))
        status = wick_fail(err, WICK_ERR_FORMAT,
                           "\"token_uri\" must be an http or https URL with no credentials in it");
    if (status == WICK_OK)
        status = copy_field(document, "private_key", NULL, &pem, err);
    if (status == WICK_OK)
        status = rsa_parse(pem, &key->rsa, err);
    free(pem);
    return status;
}

int google_key_read(const char *path, struct google_key *key, struct wick_error *err)
{
    *key = (struct google_key){0};
    /* CI systems often put the file's text where its name belongs. */
    if (path[strspn(path, " \t\r\n'")] == '{' || strstr(path, "PRIVATE KEY"))
        return wick_fail(err, WICK_ERR_ARGUMENT, "give the name of the key file, not its text");
    byte_vec bytes = {0};
    json_t *document = NULL;
    int status = read_bytes(path, &bytes, err);
    if (status == WICK_OK)
        status = parse_json(&bytes, &document, err);
    if (status == WICK_OK)
        status = read_fields(document, key, err);
    json_decref(document);
    vec_free(&bytes);
    if (status != WICK_OK) {
        google_key_free(key);
        /* A name this long is more likely the key in base64. */
        error_prefix(err, "key file %s", strlen(path) < 1024 ? path : "(name too long to show)");
    }
    return status;
}

void google_key_free(struct google_key *key)
{
    free(key->email);
    free(key->id);
    free(key->token_uri);
    if (key->rsa)
        crypto.EVP_PKEY_free(key->rsa);
    *key = (struct google_key){0};
}

/* Takes over `object`. */
static char *encode_segment(json_t *object)
{
    char *const text = json_dumps(object, JSON_COMPACT);
    char *const segment = text ? base64url(text, strlen(text)) : NULL;
    json_decref(object);
    free(text);
    return segment;
}

/* Takes over both. */
static char *join_segments(char *first, char *second)
{
    char *joined = NULL;
    if (first && second && asprintf(&joined, "%s.%s", first, second) < 0)
        joined = NULL;
    free(first);
    free(second);
    return joined;
}

char *google_key_assertion(const struct google_key *key, int64_t now_s)
{
    const json_int_t issued = now_s - CLOCK_SKEW_S;
    char *const content =
        join_segments(encode_segment(json_pack("{ss ss ss*}", "alg", "RS256", "typ", "JWT", "kid",
                                               *key->id ? key->id : NULL)),
                      encode_segment(json_pack("{ss ss ss sI sI}", "iss", key->email, "scope",
                                               SCOPE, "aud", google_token_uri(key->token_uri),
                                               "iat", issued, "exp", issued + ASSERTION_LIFE_S)));
    return content ? join_segments(content, rsa_sign(key->rsa, content)) : NULL;
}
