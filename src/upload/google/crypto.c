#include "upload/google/crypto.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/library.h"
#include "base/vec.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <pthread.h>

enum { MAX_SIGNATURE_BYTES = 16384 / 8 };

// clang-format off
#define CRYPTO_FUNCTIONS(X)                                                                    \
    X(BIO_free) X(BIO_new_mem_buf) X(ERR_clear_error) X(EVP_DigestSign) X(EVP_DigestSignInit)  \
    X(EVP_MD_CTX_free) X(EVP_MD_CTX_new) X(EVP_PKEY_free) X(EVP_PKEY_is_a) X(EVP_sha256)       \
    X(PEM_read_bio_PrivateKey)
// clang-format on
#define AS_POINTER(name) __typeof__(name) *(name);
#define AS_ROW(name) {#name, &crypto.name},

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

int google_rsa_parse(const char *pem, EVP_PKEY **key, struct wick_error *err)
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

void google_rsa_free(EVP_PKEY *key)
{
    if (key)
        crypto.EVP_PKEY_free(key);
}

char *google_base64url(const void *bytes, size_t size)
{
    char *const text = base64_encode(bytes, size);
    if (!text)
        return NULL;
    text[strcspn(text, "=")] = '\0';
    for (char *at = text; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return text;
}

char *google_rsa_sign(EVP_PKEY *key, const char *text)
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
    return is_signed ? google_base64url(signature, size) : NULL;
}
