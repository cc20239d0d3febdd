/* SPDX-License-Identifier: GPL-2.0 */
/* Names a process so that a reader can find it on the machine. */
#ifndef MODEL_PROCESS_WORDS_H
#define MODEL_PROCESS_WORDS_H

#include "model/event.h"

/* The process's name. An interpreter's has its script too, where the stack shows one: "python3 app.py". Interned. */
const char *program_name(const struct event *event);
/* " (812)", " (812, PID 7 in container web-1 3f2a9c1b7d4e)" or " (812, started by backup.sh 700)". */
void add_whereabouts(struct buffer *out, const struct event *event);
/* Both: "python3 app.py (812, in shop.service)". */
void add_process(struct buffer *out, const struct event *event);
/* "mkdir (812)", or for a thread that is not its process's first, "api/worker-2 (812/815)". @event may be NULL. */
void add_thread(struct buffer *out, const struct task *task, const struct event *event);

#endif
