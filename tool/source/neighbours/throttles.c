// SPDX-License-Identifier: GPL-2.0
/* These throttles make the thread itself sleep. io.max does not, and cgroup/io_budget.c finds that one. */
#include <inttypes.h>
#include <stdlib.h>

#include "source/neighbours/throttles.h"
#include "util/file.h"

#define STALE_NS (2 * NS_PER_S)

/* The file's first line, interned. NULL if that is missing or empty. */
static const char *first_line(const char *folder, const char *name)
{
	struct buffer text = { 0 };
	size_t size = folder && read_in(folder, name, &text) ? strcspn(text.data, "\n") : 0;
	const char *line = size ? intern_n(text.data, size) : NULL;

	buffer_deinit(&text);
	return line;
}

/* Only one of the two is not 0. */
static const char *dirty_setting(const char *cgroup_folder, const char *device)
{
	uint64_t bytes = strtoull(first_line("/proc/sys/vm", "dirty_bytes") ?: "", NULL, 10);
	const char *ratio = first_line("/proc/sys/vm", "dirty_ratio");

	if (bytes)
		return intern_printf("vm.dirty_bytes of %" PRIu64, bytes);
	return ratio ? intern_printf("vm.dirty_ratio of %s", ratio) : NULL;
}

/* A partition has its disk's queue. A logical volume has no such setting. */
static const char *writeback_setting(const char *cgroup_folder, const char *device)
{
	char *folder = device ? xasprintf("/sys/class/block/%s", device) : NULL;
	const char *us = first_line(folder, "queue/wbt_lat_usec") ?:
				 first_line(folder, "../queue/wbt_lat_usec");

	free(folder);
	return us ? intern_printf("wbt_lat_usec of %s on %s", us, device) :
		    intern("the disk's wbt_lat_usec");
}

static const char *cost_setting(const char *cgroup_folder, const char *device)
{
	const char *weight = first_line(cgroup_folder, "io.weight");

	return starts_with(weight ?: "", "default ") ?
		       intern_printf("io.weight of %s", weight + strlen("default ")) :
		       NULL;
}

static const char *latency_setting(const char *cgroup_folder, const char *device)
{
	const char *target = first_line(cgroup_folder, "io.latency");

	return target ? intern_printf("io.latency of %s", target) : intern("no target of its own");
}

static const struct throttle {
	const char *name;
	const char *frames[2]; /* their starts */
	const char *(*read_setting)(const char *cgroup_folder, const char *device);
	bool is_of_cgroup;
} kinds[] = {
	{ THROTTLE_DIRTY, { "balance_dirty_pages" }, dirty_setting },
	{ THROTTLE_WRITEBACK, { "wbt_wait", "__wbt_wait" }, writeback_setting },
	{ THROTTLE_IOCOST, { "ioc_rqos_throttle" }, cost_setting, true },
	{ THROTTLE_IO_LATENCY,
	  { "blkcg_iolatency_throttle", "__blkcg_iolatency_throttle" },
	  latency_setting,
	  true },
};

static const struct throttle *find_kind(const struct stack *kernel)
{
	const struct throttle *kind;

	for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
		if (stack_has_frame(kernel, kind->frames[0]) ||
		    (kind->frames[1] && stack_has_frame(kernel, kind->frames[1])))
			return kind;
	return NULL;
}

void throttles_describe(struct throttles *throttles, const struct hierarchy *v2, struct event *wait)
{
	const struct throttle *kind = find_kind(wait->kernel);
	const char *cgroup = kind && kind->is_of_cgroup ? wait->cgroup : NULL, **setting;
	const void *key[] = { kind, cgroup, wait->object.device };
	char *folder;
	bool added;

	if (!kind)
		return;
	if (now_ns() - throttles->read_ns > STALE_NS || throttles->sweeps != names_sweeps) {
		map_clear(&throttles->settings);
		throttles->sweeps = names_sweeps;
		throttles->read_ns = now_ns();
	}
	setting = map_get(&throttles->settings, key, sizeof(key), sizeof(*setting), &added);
	if (added) {
		folder = v2 && cgroup ? hierarchy_folder(v2, cgroup) : NULL;
		*setting = kind->read_setting(folder, wait->object.device);
		free(folder);
	}
	wait->conditions.throttle = intern(kind->name);
	wait->conditions.throttle_setting = *setting;
	wait->conditions.throttle_cgroup = cgroup;
}

void throttles_deinit(struct throttles *throttles)
{
	map_clear(&throttles->settings);
}
