/* crypto.h: RS256, through a libcrypto that is loaded with the first key. */
#ifndef WICK_UPLOAD_GOOGLE_CRYPTO_H
#define WICK_UPLOAD_GOOGLE_CRYPTO_H

#include <stddef.h>
#include <wick/error.h>

struct evp_pkey_st;

/* Never asks for a passphrase, and the error never quotes `pem`. */
int google_rsa_parse(const char *pem, struct evp_pkey_st **key, struct wick_error *err);
void google_rsa_free(struct evp_pkey_st *key);

/* Each returns a string to free, or NULL on failure. */
char *google_base64url(const void *bytes, size_t size);
char *google_rsa_sign(struct evp_pkey_st *key, const char *text); /* In base64url. */

#endif
