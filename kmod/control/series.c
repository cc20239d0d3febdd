// SPDX-License-Identifier: GPL-2.0
/*
 * Two traces of a series overlap only for a moment. So with OFFCPU_KEEP_SPARE two sets of memory serve for
 * ever. The set that is not in use is kept in a struct trace that never runs.
 */
#include <linux/kref.h>

#include "core/alloc.h"
#include "disks/disks.h"
#include "requests/requests.h"
#include "series.h"
#include "stacks/known_stacks.h"
#include "trace_memory.h"

struct series {
	struct kref ref; /* one for each trace */
	struct mutex mutex; /* guards the rest; inside trace->mutex */
	/* Each is NULL until a trace needs it, and then stays until the last trace has left. */
	struct trace *spare;
	struct known_stacks *known_stacks;
	struct connections *connections;
	struct disks *disks;
};

static bool has_memory(const struct trace *trace)
{
	return trace->scratch;
}

/* A restricted opener's memory is charged for each trace, so it gets no spare. */
static bool uses_spare(const struct trace *trace)
{
	return !trace->owner && trace->config.flags & OFFCPU_KEEP_SPARE;
}

static int create_spare(struct series *series, const struct offcpu_config *config)
{
	struct trace *spare = trace_alloc();
	int cpu, err;

	if (!spare)
		return -ENOMEM;
	spare->config = *config;
	err = trace_add_tables(spare);
	/* A CPU that comes online meanwhile gets its ring when a trace starts. */
	for_each_online_cpu(cpu)
		err = err ?: trace_add_ring(spare, cpu);
	if (err)
		trace_free(spare);
	else
		series->spare = spare;
	return err;
}

static int give_memory(struct series *series, struct trace *trace)
{
	if (uses_spare(trace) && !series->spare)
		return trace_add_tables(trace) ?: create_spare(series, &trace->config);
	if (!uses_spare(trace) || !has_memory(series->spare))
		return trace_add_tables(trace);
	trace_move_memory(trace, series->spare);
	return 0;
}

static int share_known_stacks(struct series *series, struct trace *trace)
{
	if (trace->owner || !(trace->config.flags & OFFCPU_KNOWN_STACKS))
		return 0;
	series->known_stacks = series->known_stacks ?: known_stacks_create();
	/* Pairs with known_stacks_set(), which runs without trace->mutex. */
	smp_store_release(&trace->known_stacks, series->known_stacks);
	return series->known_stacks ? 0 : -ENOMEM;
}

static int share_connections(struct series *series, struct trace *trace)
{
	int err;

	if (!(trace->config.flags & OFFCPU_REQUESTS))
		return 0;
	/* Each trace is charged for the table, because any of them may be the last to leave. */
	err = trace_charge(trace, requests_table_size(&trace->config));
	if (err)
		return err;
	series->connections = series->connections ?: requests_create_table(&trace->config);
	trace->requests.connections = series->connections;
	return series->connections ? 0 : -ENOMEM;
}

static int share_disks(struct series *series, struct trace *trace)
{
	int err;

	if (!(trace->config.flags & OFFCPU_DISKS))
		return 0;
	err = trace_charge(trace, sizeof(*series->disks));
	if (err)
		return err;
	series->disks = series->disks ?: disks_create();
	trace->disks = series->disks;
	return series->disks ? 0 : -ENOMEM;
}

int series_join(struct trace *trace, const struct trace *earlier)
{
	struct series *series = earlier ? earlier->series : kzalloc(sizeof(*series), GFP_GENTLE);
	int err;

	if (!series)
		return -ENOMEM;
	if (earlier) {
		kref_get(&series->ref);
	} else {
		kref_init(&series->ref);
		mutex_init(&series->mutex);
	}
	trace->series = series;
	mutex_lock(&series->mutex);
	err = give_memory(series, trace);
	err = err ?: share_known_stacks(series, trace);
	err = err ?: share_connections(series, trace);
	err = err ?: share_disks(series, trace);
	mutex_unlock(&series->mutex);
	return err;
}

static void release(struct kref *ref)
{
	struct series *series = container_of(ref, struct series, ref);

	if (series->spare)
		trace_free(series->spare);
	vfree(series->known_stacks);
	vfree(series->connections);
	vfree(series->disks);
	kfree(series);
}

void series_leave(struct trace *trace)
{
	struct series *series = trace->series;

	if (!series)
		return;
	mutex_lock(&series->mutex);
	if (uses_spare(trace) && has_memory(trace) && series->spare && !has_memory(series->spare))
		trace_move_memory(series->spare, trace);
	mutex_unlock(&series->mutex);
	kref_put(&series->ref, release);
}
