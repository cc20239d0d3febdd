/* SPDX-License-Identifier: GPL-2.0 */
/* Names a process's calls. */
#ifndef NAME_USER_H
#define NAME_USER_H

#include "name/perfmap.h"
#include "unwind/unwind.h"

/* Whether any of the calls is in generated code, for which the perf map must be current. */
bool chain_has_generated_code(const struct chain *chain, struct binaries *binaries,
			      const struct process *process);

/* Returns a stack to free. */
struct stack *name_chain(const struct chain *chain, struct binaries *binaries,
			 const struct process *process, struct perfmap *perfmap);

#endif
