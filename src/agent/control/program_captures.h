/* program_captures.h: the captures that programs keep open (wick/capture.h). */
#ifndef WICK_AGENT_CONTROL_PROGRAM_CAPTURES_H
#define WICK_AGENT_CONTROL_PROGRAM_CAPTURES_H

#include "collect/capture.h"
#include "protocol/request.h"

/* Takes over the capture, which may be NULL for a lack of memory. */
int program_captures_add(pid_t program, uint64_t id, struct capture *capture,
                         struct wick_error *err);

/* Whether that is open, and sees other processes too. */
bool program_captures_covers_tree(pid_t program, uint64_t id);

/* Pauses, resumes, resets or closes one, as the request says. */
int program_captures_change(pid_t program, const struct request *request, struct wick_error *err);

/* A take in two steps. If the profile does not arrive, the window goes on, and the next take covers
 * it. */
int program_captures_begin_take(pid_t program, uint64_t id, struct take **take,
                                struct wick_error *err);
void program_captures_end_take(pid_t program, uint64_t id, bool has_arrived);

void program_captures_close_all(pid_t program);

#endif
