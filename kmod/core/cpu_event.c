// SPDX-License-Identifier: GPL-2.0
/* Creates perf events on a trace's behalf. */
#include "cpu_event.h"

/*
 * perf would refuse a user a whole CPU. The event is the module's, which shows a user only
 * its own threads, so it is made with the kernel's credentials.
 */
struct perf_event *cpu_event_create(struct trace *trace, struct perf_event_attr *attributes,
				    int cpu, perf_overflow_handler_t handler)
{
	const struct cred *own = NULL;
	struct perf_event *event;

	attributes->type = PERF_TYPE_SOFTWARE;
	attributes->size = sizeof(*attributes);
	attributes->pinned = 1;
	if (trace->owner)
		own = override_creds(rcu_dereference_raw(init_task.real_cred));
	event = perf_event_create_kernel_counter(attributes, cpu, NULL, handler, trace);
	if (own)
		revert_creds(own);
	return event;
}

void cpu_event_destroy(struct perf_event **event)
{
	if (*event)
		perf_event_release_kernel(*event);
	*event = NULL;
}
