// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint and no counter shows that a request was throttled. But a cgroup that is throttled does just as
 * much as its limit allows, and the kernel counts what it does.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "source/cgroup/io_budget.h"
#include "util/block_device.h"
#include "util/file.h"
#include "util/map.h"

/* Each has a file of limits and a file of counts. In them, a device's line has a label and then the number. */
static const struct kind {
	const char *limits, *limit_label, *counts, *count_label;
	bool is_for_writes;
} kinds[] = {
	{ "io.max", " rbps=", "io.stat", " rbytes=" },
	{ "io.max", " wbps=", "io.stat", " wbytes=", true },
	{ "io.max", " riops=", "io.stat", " rios=" },
	{ "io.max", " wiops=", "io.stat", " wios=", true },
	{ "blkio.throttle.read_bps_device", " ", "blkio.throttle.io_service_bytes", " Read " },
	{ "blkio.throttle.write_bps_device", " ", "blkio.throttle.io_service_bytes", " Write ",
	  true },
	{ "blkio.throttle.read_iops_device", " ", "blkio.throttle.io_serviced", " Read " },
	{ "blkio.throttle.write_iops_device", " ", "blkio.throttle.io_serviced", " Write ", true },
};

#define KINDS_OF_VERSION 4

/* Finds the next line of *@text that has a device and a number after @label, and moves past it. */
static bool next_number(const char **text, const char *label, struct io_rule *rule,
			uint64_t *number)
{
	const char *line, *found;
	char *rest;

	while (**text) {
		line = *text;
		*text = strchrnul(line, '\n');
		found = memmem(line, *text - line, label, strlen(label));
		*text += !!**text;
		rule->major = strtoul(line, &rest, 10);
		if (!found || *rest != ':')
			continue;
		rule->minor = strtoul(rest + 1, NULL, 10);
		*number = strtoull(found + strlen(label), NULL, 10);
		if (*number)
			return true;
	}
	return false;
}

/* Returns false if the cgroup has gone. */
static bool read_rules(struct io_budget *budget, const char *folder, bool is_v1)
{
	size_t first = is_v1 ? KINDS_OF_VERSION : 0;
	struct io_rule rule = { .kind = first };
	struct buffer text = { 0 };
	const char *next;

	for (budget->count = 0; rule.kind < first + KINDS_OF_VERSION; rule.kind++) {
		if ((is_v1 || !rule.kind) && !read_in(folder, kinds[rule.kind].limits, &text))
			break;
		for (next = text.data;
		     budget->count < MAX_IO_RULES &&
		     next_number(&next, kinds[rule.kind].limit_label, &rule, &rule.rate);)
			budget->rules[budget->count++] = rule;
	}
	buffer_deinit(&text);
	return rule.kind > first;
}

const char *io_budget_describe(const char *folder, bool is_v1)
{
	struct io_budget budget;

	return read_rules(&budget, folder, is_v1) && budget.count ? intern(THROTTLE_IO_MAX) : NULL;
}

static bool is_same_device(const struct io_rule *one, const struct io_rule *other)
{
	return one->major == other->major && one->minor == other->minor;
}

static uint64_t read_count(const char *folder, const struct io_rule *rule)
{
	struct buffer text = { 0 };
	const char *next = read_in(folder, kinds[rule->kind].counts, &text) ? text.data : "";
	uint64_t count, found = 0;
	struct io_rule line;

	while (!found && next_number(&next, kinds[rule->kind].count_label, &line, &count))
		found = is_same_device(&line, rule) ? count : 0;
	buffer_deinit(&text);
	return found;
}

/* A rule that is new has used nothing. */
static uint64_t used_since(const struct io_budget *before, const struct io_rule *rule)
{
	const struct io_rule *old;

	for (old = before->rules; old < before->rules + before->count; old++)
		if (old->kind == rule->kind && is_same_device(old, rule))
			return scale(rule->count - min_u64(old->count, rule->count), NS_PER_S,
				     rule->rate);
	return 0;
}

static void describe_tightest(struct io_budget *budget, const struct io_rule *rule)
{
	const char *device = block_device_name(makedev(rule->major, rule->minor)) ?:
				     intern_printf("%u:%u", rule->major, rule->minor);
	const struct kind *kind = &kinds[rule->kind];

	if (device != budget->device)
		budget->volumes = block_device_volumes(device);
	budget->device = device;
	budget->step_ns = NS_PER_S / rule->rate;
	budget->is_for_writes = kind->is_for_writes;
	budget->setting = intern_printf("%s of%s%" PRIu64 " on %s", kind->limits, kind->limit_label,
					rule->rate, device);
}

bool io_budget_read(struct io_budget *budget, const char *folder, bool is_v1)
{
	const struct io_budget before = *budget;
	const struct io_rule *tightest = NULL;
	uint64_t most_ns = 0, ns;
	struct io_rule *rule;

	if (!read_rules(budget, folder, is_v1))
		return false;
	for (rule = budget->rules; rule < budget->rules + budget->count; rule++) {
		rule->count = read_count(folder, rule);
		ns = used_since(&before, rule);
		tightest = ns > most_ns ? rule : tightest;
		most_ns = max_u64(most_ns, ns);
	}
	budget->used_ns += most_ns;
	if (tightest)
		describe_tightest(budget, tightest);
	return true;
}

bool io_budget_applies(const struct io_budget *budget, const struct event *wait)
{
	const char *call = wait->syscall ?: "";
	bool reads = strstr(call, "read"), writes = strstr(call, "write") || strstr(call, "sync");

	if (!budget || !budget->setting || (budget->is_for_writes ? reads : writes))
		return false;
	return wait->object.device ? volumes_have(budget->volumes, wait->object.device) :
				     wait->state == OFFCPU_STATE_IO;
}
