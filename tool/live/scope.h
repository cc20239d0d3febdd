/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the user's choice of threads into the module's terms. */
#ifndef LIVE_SCOPE_H
#define LIVE_SCOPE_H

#include "cgroup/choose.h"
#include "cli/options.h"
#include "live/command.h"

struct scope {
	struct offcpu_config config; /* points into this, the options and the command */
	struct chosen_cgroup cgroup;
	char comms[OFFCPU_MAX_COMMS][OFFCPU_COMM_SIZE];
};

/* Either way, scope_deinit() follows. */
int scope_init(struct scope *scope, const struct options *options, const struct command *command,
	       struct cgroups *cgroups, uint32_t nr_cpu_ids);
void scope_deinit(struct scope *scope);

#endif
