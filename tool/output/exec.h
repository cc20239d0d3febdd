/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a program on finished files: one at a time, and never holding the trace up. */
#ifndef OUTPUT_EXEC_H
#define OUTPUT_EXEC_H

#include <sys/types.h>

#include "util/util.h"

/* Without a program it does nothing. */
struct exec_queue {
	char *program;
	bool reduces; /* the program is this one, with --reduce */
	char **paths; /* the first is being worked on, if there is a child */
	size_t count;
	pid_t child;
};

/* Fails if there is no such program. @name may be NULL. */
int exec_queue_init(struct exec_queue *exec, const char *name);
/* Reducing is left to a process of its own, so that it can neither hold the recorder up nor end it. */
void exec_queue_init_reducer(struct exec_queue *exec);
void exec_queue_add(struct exec_queue *exec, const char *path);
/* Starts the next if the last has ended. */
void exec_queue_poll(struct exec_queue *exec);
/* Waits for all. Reducing is not waited for, because the next run catches up on it. */
void exec_queue_deinit(struct exec_queue *exec);

#endif
