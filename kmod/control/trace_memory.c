// SPDX-License-Identifier: GPL-2.0
/* Allocates all that is large in a trace, and charges it to the trace's user. */
#include <linux/percpu.h>

#include "core/alloc.h"
#include "objects/objects.h"
#include "probes/parallelism.h"
#include "reduce/rare.h"
#include "requests/requests.h"
#include "stacks/interpreter.h"
#include "trace_memory.h"
#include "unprivileged/user_limits.h"

struct trace *trace_alloc(void)
{
	struct trace *trace = kzalloc(sizeof(*trace), GFP_GENTLE);

	if (trace)
		trace->cpus = alloc_percpu_gfp(struct trace_cpu, GFP_GENTLE);
	if (trace && trace->cpus)
		return trace;
	kfree(trace);
	return NULL;
}

void trace_free(struct trace *trace)
{
	struct trace_cpu *local;
	int cpu;

	for_each_possible_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		ring_destroy(local->ring);
		objects_destroy(local->collector);
		vfree(local->batches);
	}
	interpreter_deinit(trace);
	free_percpu(trace->cpus);
	threads_deinit(&trace->threads);
	objects_destroy(trace->collector);
	vfree(trace->scratch);
	vfree(trace->rare);
	vfree(trace->running);
	kfree(trace);
}

int trace_charge(struct trace *trace, u64 bytes)
{
	int err = user_limits_charge(trace->limits, bytes);

	trace->charged += err ? 0 : bytes;
	return err;
}

int trace_add_tables(struct trace *trace)
{
	const struct offcpu_config *config = &trace->config;
	size_t running_size = parallelism_size(config);
	int err = trace_charge(trace, (u64)config->max_threads * THREAD_SLOT_SIZE + running_size);

	BUILD_BUG_ON(sizeof(struct repeats) > OFFCPU_REPEATS_SIZE);
	err = err ?: threads_init(&trace->threads, config);
	err = err ?: interpreter_init(trace);
	if (err)
		return err;
	if (trace->owner)
		threads_keep_sparse(&trace->threads);
	if (config->flags & OFFCPU_OBJECTS) {
		trace->collector = objects_create(trace);
		if (!trace->collector)
			return -ENOMEM;
	}
	if (running_size) {
		trace->running = gentle_vzalloc(running_size);
		if (!trace->running)
			return -ENOMEM;
	}
	trace->rare = gentle_vzalloc(sizeof(*trace->rare));
	/* Allocate scratch last: a trace that has it is known to have all its tables. */
	trace->scratch = trace->rare ? gentle_vzalloc(sizeof(*trace->scratch)) : NULL;
	return trace->scratch ? 0 : -ENOMEM;
}

static int add_batches(struct trace *trace, struct trace_cpu *local)
{
	int err;

	if (!(trace->config.flags & OFFCPU_REQUESTS) || local->batches)
		return 0;
	err = trace_charge(trace, requests_batches_size);
	if (err)
		return err;
	local->batches = gentle_vzalloc(requests_batches_size);
	return local->batches ? 0 : -ENOMEM;
}

int trace_add_ring(struct trace *trace, unsigned int cpu)
{
	struct trace_cpu *local = per_cpu_ptr(trace->cpus, cpu);
	struct ring *ring;
	int err;

	if (local->ring)
		return 0;
	err = trace_charge(trace, trace->config.ring_size) ?: interpreter_add_cpu(trace, cpu);
	err = err ?: add_batches(trace, local);
	if (err)
		return err;
	if (trace->config.flags & OFFCPU_OBJECTS && !local->collector) {
		local->collector = objects_create(trace);
		if (!local->collector)
			return -ENOMEM;
	}
	ring = ring_create(trace->config.ring_size, cpu);
	if (!ring)
		return -ENOMEM;
	/* Pairs with trace_ring(). */
	smp_store_release(&local->ring, ring);
	return 0;
}

struct ring *trace_ring(struct trace *trace, unsigned long cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return NULL;
	/* Pairs with trace_add_ring(). */
	return smp_load_acquire(&per_cpu_ptr(trace->cpus, cpu)->ring);
}

static void move_collector(struct trace *owner, struct collector **to, struct collector **from)
{
	swap(*to, *from);
	if (*to)
		(*to)->trace = owner;
}

void trace_move_memory(struct trace *to, struct trace *from)
{
	struct trace_cpu *mine, *theirs;
	int cpu;

	threads_move(&to->threads, &from->threads);
	move_collector(to, &to->collector, &from->collector);
	interpreter_move(to, from);
	swap(to->rare, from->rare);
	swap(to->scratch, from->scratch);
	swap(to->running, from->running);
	memset(to->rare, 0, sizeof(*to->rare));
	if (to->running)
		memset(to->running, 0, parallelism_size(&to->config));
	for_each_possible_cpu(cpu) {
		mine = per_cpu_ptr(to->cpus, cpu);
		theirs = per_cpu_ptr(from->cpus, cpu);
		move_collector(to, &mine->collector, &theirs->collector);
		swap(mine->batches, theirs->batches);
		if (mine->batches)
			memset(mine->batches, 0, requests_batches_size);
		if (theirs->ring)
			ring_reset(theirs->ring);
		/* Pairs with trace_ring(). */
		smp_store_release(&mine->ring, theirs->ring);
		theirs->ring = NULL;
	}
}
