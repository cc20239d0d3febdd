/* SPDX-License-Identifier: GPL-2.0 */
/* How much of its limits of I/O a cgroup has used: io.max, or version 1's blkio.throttle. */
#ifndef SOURCE_CGROUP_IO_BUDGET_H
#define SOURCE_CGROUP_IO_BUDGET_H

#include "model/event.h"

#define MAX_IO_RULES 32

/* One limit on one device. */
struct io_rule {
	uint32_t major, minor;
	uint32_t kind;
	uint64_t rate; /* a second */
	uint64_t count; /* of bytes or requests, at the last reading */
};

/* A zeroed one has had no reading. */
struct io_budget {
	struct io_rule rules[MAX_IO_RULES];
	size_t count;
	/* The time in which the tightest rule would allow what was done. It grows with each reading. */
	uint64_t used_ns;
	/* Of the rule that was the tightest last. */
	const char *setting;
	const char *device;
	const char *volumes;
	uint64_t step_ns; /* what one request or byte uses */
	bool is_for_writes;
};

/* A name for the limits in a cgroup's folder, or NULL if it has none. */
const char *io_budget_describe(const char *folder, bool is_v1);
/* Returns false if the cgroup has gone. */
bool io_budget_read(struct io_budget *budget, const char *folder, bool is_v1);
/* Whether the tightest rule is for the device of @wait, and for its direction. */
bool io_budget_applies(const struct io_budget *budget, const struct event *wait);

#endif
