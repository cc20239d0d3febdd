// SPDX-License-Identifier: GPL-2.0
#include "model/cause.h"

/*
 * The causes that most often meet have colours that differ in lightness, or along the axis from blue to
 * yellow. People with the usual kinds of colour blindness see those differences too.
 */
static const struct cause causes[] = {
	{ CAUSE_IDLE, TRAIT_IDLE, 0xcdd2d8, "for work", "for work on" },
	{ CAUSE_DORMANT, TRAIT_IDLE, 0xe6e9ec },
	{ CAUSE_CPU, 0, 0xf7e463, "for a free CPU" },
	{ CAUSE_CPU_OR_QUOTA, TRAIT_QUOTA, 0xf7ba8b,
	  "for a free CPU or for its cgroup's CPU quota" },
	{ "throttled", TRAIT_QUOTA, 0xf78fb3, "for its cgroup's CPU quota" },
	{ CAUSE_ON_CPU, 0, 0x3fbf9a, "on a CPU" },
	{ CAUSE_LOCK, TRAIT_TROUBLE, 0xcf9be0, "for a lock", "for a lock on" },
	{ CAUSE_NETWORK, 0, 0x5aa9e6, "for the network", "for" },
	{ "pipe", 0, 0xa5e3e8, "for a pipe", "for" },
	{ "fsync", TRAIT_DISK, 0xee7752, "for fsync", "for fsync of" },
	{ "disk", TRAIT_DISK, 0xf5b04c, "for a disk", "for disk I/O on" },
	{ "page-fault", 0, 0xc9a27a, "in page faults", "in page faults on" },
	{ "reclaim", 0, 0xb98a8a, "for memory to be freed", "for memory to be freed, to use" },
	{ CAUSE_CHILD, TRAIT_PLANNED, 0xc3ccf5, "for a child to end", "for the end of" },
	{ CAUSE_SLEEP, TRAIT_PLANNED, 0xc5ddb0, "in sleeps", "in sleeps on" },
	{ CAUSE_STOPPED, TRAIT_TROUBLE, 0x9aa3ad, "while it was stopped or frozen",
	  "while it was stopped or frozen, on" },
	{ CAUSE_OTHER, 0, 0xd9cfa8, "for something that has no known cause", "for" },
	{ CAUSE_CLIENT, 0, 0x8cc4ef, "for its client or the network",
	  "for its client or the network, on" },
	{ CAUSE_PARKED, TRAIT_IDLE, 0xcdd2d8, "with nothing known to be under way" },
	{ CAUSE_UNKNOWN, 0, 0xb3b3b3 },
};

/* Most events need this look-up, so a small cache remembers the row for each name's address. */
const struct cause *cause_find(const char *name)
{
	static const struct cause *recent[61], added = { NULL };
	const struct cause **last = &recent[(uintptr_t)name % ARRAY_SIZE(recent)], *row;

	if (*last && !strcmp((*last)->name, name))
		return *last;
	for (row = causes; row < causes + ARRAY_SIZE(causes); row++) {
		if (!strcmp(row->name, name)) {
			*last = row;
			return row;
		}
	}
	return &added;
}

uint32_t cause_colour(const char *name)
{
	static const uint32_t others[] = { 0x8fb8a8, 0xe0a9a0, 0x9d9be8, 0xbcc25a,
					   0x7fc7cf, 0xe3b7d4, 0xd7b86b };
	const struct cause *cause = cause_find(name);
	size_t hash = 0;

	while (*name)
		hash = hash * 31 + (unsigned char)*name++;
	return cause->colour ?: others[hash % ARRAY_SIZE(others)];
}
