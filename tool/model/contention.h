/* SPDX-License-Identifier: GPL-2.0 */
/* Who or what makes a shared resource slow for a waiter: its neighbours, and the limits that it is under. */
#ifndef MODEL_CONTENTION_H
#define MODEL_CONTENTION_H

#include "model/conditions.h"

#define MAX_NEIGHBOURS 8

/* A program, or the script or service that has started several. Strings may be NULL, but for the name. */
struct neighbour {
	uint64_t ns; /* of the waiter's time; first, for by_first_u64() */
	const char *name;
	uint32_t pid; /* 0 if it is hidden, or stands for unrelated processes */
	uint32_t processes; /* how many it stands for */
	const char *through; /* the program that it has started, which used the resource most */
	const char *cgroup;
	const char *file;
	const char *place;
	const char *policy;
	bool is_own; /* other threads of the waiter's own program */
	bool is_writeback; /* most of its requests write pages that it has made dirty */
	bool is_kernel;
};

enum constraint_id {
	CONSTRAINT_IO_MAX,
	CONSTRAINT_IO_LATENCY,
	CONSTRAINT_IOCOST,
	CONSTRAINT_WRITEBACK,
	CONSTRAINT_DIRTY,
	CONSTRAINT_MEMORY_LIMIT,
	CONSTRAINT_SHORTAGE,
	CONSTRAINT_SWAP,
	CONSTRAINT_EVICTED,
	CONSTRAINT_AFFINITY,
	CONSTRAINT_CPUSET,
	CONSTRAINT_STEAL,
	NR_CONSTRAINTS
};

extern const char *const constraint_names[NR_CONSTRAINTS];

/* The strings are as they were last seen, and may be NULL. */
struct constraint {
	uint64_t ns; /* of the waiter's time; constraints may overlap */
	const char *setting;
	const char *cgroup;
	const char *detail; /* who grew, or which CPU was idle */
};

/* Of all that one program waited for one cause and object. The times are estimates, from the instants. */
struct contention {
	uint64_t total_ns;
	uint64_t instants;
	uint64_t neighbours_ns; /* the resource served those, also the ones that are not listed */
	struct neighbour neighbours[MAX_NEIGHBOURS]; /* the heaviest first */
	size_t nr_neighbours;
	struct constraint constraints[NR_CONSTRAINTS];
	bool is_for_cpu;

	/* The rest is of a disk. */
	const char *disk; /* or NULL */
	uint64_t device_ns; /* it served the waiter itself, its journal, or a flush */
	uint64_t shared_ns; /* the part of that which was not the waiter's own requests */
	uint64_t ownerless_ns; /* it served requests whose owner is not known */
	struct offcpu_disk_load load; /* during the waits; only its ratios mean something */
	uint64_t alone_ns; /* what the waiter's requests take with none ahead; 0 if not known */
	bool is_parallel; /* they take about as long with others ahead, so those count as device_ns */
};

#endif
