/* requests.h: answers what programs ask through the library (protocol/request.h). It never waits
 * for a client, and trusts nothing that one sends. Each type is a row of the table in requests.c.
 */
#ifndef WICK_AGENT_CONTROL_REQUESTS_H
#define WICK_AGENT_CONTROL_REQUESTS_H

#include "agent/process_tree.h"

#include <wick/capture.h>
#include <wick/profile.h>

struct request {
    struct tree *tree;
    pid_t pid;
    struct client *client;     /* NULL if the sender is not attached. */
    struct wick_bytes payload; /* Aligned for any word. */
    int connection;            /* A handler that answers by itself sets this to -1. */
};

/* Serves a MESSAGE_REQUEST, and takes over its connection. */
void requests_serve(struct tree *tree, const struct message *message, int connection);

/* Answers with the failure, or with success for NULL, and closes the connection. */
void requests_answer(int connection, const struct wick_error *failure);

/* For handlers: answers with the profile as pprof. Fails if it could not be made or sent. */
int requests_answer_profile(struct request *request, const struct wick_profile *profile,
                            struct wick_error *err);

int requests_answer_bytes(struct request *request, const void *bytes, size_t size,
                          struct wick_error *err);

/* Returns the descriptor of a parcel that holds the bytes, or -1. */
int requests_pack(const void *bytes, size_t size, struct wick_error *err);

/* Whether the client has closed its end. */
bool requests_has_hung_up(int connection);

#endif
