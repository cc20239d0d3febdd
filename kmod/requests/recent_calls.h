/* SPDX-License-Identifier: GPL-2.0 */
/* Links a request to a call that was made for it, and that call to the thread that answered it. */
#ifndef OFFCPU_REQUESTS_RECENT_CALLS_H
#define OFFCPU_REQUESTS_RECENT_CALLS_H

#include "connections.h"

/* A shorter call explains nothing that anyone would look for. */
#define MIN_CALL_NS NSEC_PER_MSEC

/* Both run under the set's lock. The process @pid has just got the answer, or the current thread has begun it. */
void recent_calls_note_call(const struct visit *visit, const struct connection *connection,
			    u32 pid);
void recent_calls_note_answer(const struct visit *visit, struct connection *connection);

#endif
