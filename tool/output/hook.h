/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the program of --exec on finished files: one at a time, and never holding the trace up. */
#ifndef OUTPUT_HOOK_H
#define OUTPUT_HOOK_H

#include <sys/types.h>

#include "util/util.h"

/* Without a program it does nothing. */
struct hook {
	char *program;
	char **paths; /* the first is being worked on, if there is a child */
	size_t count;
	pid_t child;
};

/* Fails if there is no such program. @name may be NULL. */
int hook_init(struct hook *hook, const char *name);
void hook_add(struct hook *hook, const char *path);
/* Starts the next if the last has ended. */
void hook_poll(struct hook *hook);
/* Waits for all. */
void hook_deinit(struct hook *hook);

#endif
