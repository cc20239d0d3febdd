/* SPDX-License-Identifier: GPL-2.0 */
/* Names a process's calls. */
#ifndef SYMBOLIZE_NAME_USER_H
#define SYMBOLIZE_NAME_USER_H

#include "symbolize/name/perfmap.h"
#include "symbolize/unwind/unwind.h"

/* Whether any of the calls is in generated code, for which the perf map must be current. */
bool call_list_has_jit_code(const struct call_list *list, struct binaries *binaries,
			    const struct process *process);

/* Returns a stack to free. */
struct stack *name_calls(const struct call_list *list, struct binaries *binaries,
			 const struct process *process, struct perfmap *perfmap,
			 struct runtime *jit_runtime);

#endif
