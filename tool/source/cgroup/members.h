/* SPDX-License-Identifier: GPL-2.0 */
/* The version 1 cgroups of each process, which the module cannot tell. */
#ifndef SOURCE_CGROUP_MEMBERS_H
#define SOURCE_CGROUP_MEMBERS_H

#include "source/cgroup/hierarchy.h"
#include "util/map.h"

struct member {
	const char *path; /* in members->naming, or NULL */
	const char *cpu_path; /* in members->cpu, or NULL */
	const char *memory_path; /* in members->memory, or NULL */
	const char *io_path; /* in members->io, or NULL */
	uint64_t read_ns;
	bool showed_root; /* then */
};

/* Without a hierarchy to name by, it does nothing. */
struct members {
	const struct hierarchy *naming;
	const struct hierarchy *cpu;
	const struct hierarchy *memory;
	const struct hierarchy *io;
	struct map by_pid;
};

/* Reads every process, so that a child that has gone too soon can be given its parent's. */
void members_read_all(struct members *members);
/* Takes one of perf's records of a fork, exec or exit. */
void members_apply(struct members *members, const void *bytes, size_t size);
/* NULL if it does nothing. */
const struct member *members_get(struct members *members, uint32_t pid);
/* Call this before names_sweep(). */
void members_keep_names(struct members *members);
void members_deinit(struct members *members);

#endif
