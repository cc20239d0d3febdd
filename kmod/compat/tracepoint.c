// SPDX-License-Identifier: GPL-2.0
/* Registers probes by name: the scheduler's tracepoints are not exported. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoint.h"

#ifdef HAS_TRACEPOINT_WALK
struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}
#else
static const char *find(const char *name)
{
	return name;
}
#endif

int compat_tracepoint_register(const char *name, void *probe)
{
	typeof(find(name)) tracepoint = find(name);

	return tracepoint ? tracepoint_probe_register(tracepoint, probe, NULL) : -EOPNOTSUPP;
}

void compat_tracepoint_unregister(const char *name, void *probe)
{
	tracepoint_probe_unregister(find(name), probe, NULL);
}
