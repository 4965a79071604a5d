/* requests.h: answers what programs ask through the library (arena/request.h). */
#ifndef WICK_AGENT_REQUESTS_H
#define WICK_AGENT_REQUESTS_H

#include <wick/error.h>

/* Answers with the failure, or with success for NULL, and closes the connection. */
void requests_answer(int connection, const struct wick_error *failure);

#endif
