/* SPDX-License-Identifier: GPL-2.0 */
/* Says in a few words where a stack is. */
#ifndef REPORT_PLACE_H
#define REPORT_PLACE_H

#include "stack.h"
#include "util/map.h"

/*
 * "caller > the program's innermost function > what that called", interned. @known remembers
 * the answers, and is cleared with stacks_forget().
 */
const char *place_of(struct map *known, struct stack *user, struct stack *kernel);

/* Whether a kernel frame is on the way into every system call, or out to the scheduler. */
bool is_kernel_plumbing(const char *name);

#endif
