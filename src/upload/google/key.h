/* key.h: a service account's key file. No message quotes any of its text. */
#ifndef WICK_UPLOAD_GOOGLE_KEY_H
#define WICK_UPLOAD_GOOGLE_KEY_H

#include <stdint.h>
#include <wick/error.h>

struct google_key {
    char *email;
    char *id;        /* May be empty. */
    char *token_uri; /* As stated. */
    struct evp_pkey_st *rsa;
};

/* On failure there is nothing to free. */
int google_key_read(const char *path, struct google_key *key, struct wick_error *err);
void google_key_free(struct google_key *key);

/* The token server for a `token_uri`, which may be empty. NULL unless it is a plain HTTP(S) URL. */
const char *google_token_uri(const char *stated);

/* A signed JWT that asks for the right to upload. The caller frees it. NULL on failure. */
char *google_key_assertion(const struct google_key *key, int64_t now_s);

#endif
