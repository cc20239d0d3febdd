// SPDX-License-Identifier: GPL-2.0
/* Checks what can only be checked on the machine that is traced. */
#include <stdlib.h>
#include <string.h>

#include "live/scope.h"

/* The module cannot tell a version 1 cgroup, and so gets its processes as targets. */
static int add_cgroup(struct scope *scope, const struct options *options, struct cgroups *cgroups)
{
	struct offcpu_config *config = &scope->config;

	if (cgroup_choose(cgroups, options->selection.cgroup, options->cgroup_pid, &scope->cgroup))
		return -1;
	config->cgroup = scope->cgroup.inode;
	if (!scope->cgroup.nr_pids)
		return 0;
	if (config->scope != OFFCPU_SCOPE_SYSTEM)
		return fail(
			"under cgroup v1, a cgroup does not go with -p or -t; give one or the other");
	config->scope = OFFCPU_SCOPE_TARGETS;
	config->flags |= OFFCPU_NO_OLD_CHILDREN;
	config->pids = (uintptr_t)scope->cgroup.pids;
	config->nr_pids = scope->cgroup.nr_pids;
	return 0;
}

int scope_init(struct scope *scope, const struct options *options, const struct command *command,
	       struct cgroups *cgroups, uint32_t nr_cpu_ids)
{
	const struct selection *selection = &options->selection;
	bool runs_command = options->config.scope == OFFCPU_SCOPE_COMMAND;
	struct offcpu_config *config = &scope->config;
	size_t i;

	*scope = (struct scope){ .config = options->config };
	config->pids = (uintptr_t)(runs_command ? &command->pid : selection->pids.items);
	config->nr_pids = runs_command ? 1 : selection->pids.count;
	config->tids = (uintptr_t)selection->tids.items;
	config->nr_tids = selection->tids.count;
	config->cpus = (uintptr_t)selection->cpus.items;
	config->nr_cpus = selection->cpus.count;
	config->comms = (uintptr_t)scope->comms;
	config->nr_comms = selection->comms.count;
	for (i = 0; i < selection->comms.count; i++)
		strncpy(scope->comms[i], selection->comms.items[i], OFFCPU_COMM_SIZE - 1);
	for (i = 0; i < selection->cpus.count; i++)
		if (selection->cpus.items[i] >= nr_cpu_ids)
			return fail("-C: there is no CPU %u; this machine's go up to %u",
				    selection->cpus.items[i], nr_cpu_ids - 1);
	return selection->cgroup || options->cgroup_pid ? add_cgroup(scope, options, cgroups) : 0;
}

void scope_deinit(struct scope *scope)
{
	free(scope->cgroup.pids);
}
