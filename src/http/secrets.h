/* secrets.h: turns credentials into headers, and keeps them out of what a server says. */
#ifndef WICK_HTTP_SECRETS_H
#define WICK_HTTP_SECRETS_H

#include "http/client.h"

typedef VEC(char *) owned_texts;

struct http_secrets {
    owned_texts headers; /* "Name: value". */
    owned_texts values;  /* Each form in which a secret could come back. */
};

/* The caller closes `secrets` either way. */
int http_secrets_open(struct http_secrets *secrets, const struct http_settings *settings,
                      struct wick_error *err);
void http_secrets_close(struct http_secrets *secrets);

/* Overwrites the secret with asterisks, and any 8 bytes of it in a row, which catches one that was
 * cut short or escaped. */
void http_mask(const char *secret, char *text, size_t size);
void http_secrets_mask(const struct http_secrets *secrets, char *text, size_t size);

#endif
